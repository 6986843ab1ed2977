/* A pedal in miniature: an interrupt runs the network on each block of audio, and the idle loop
 * sends the profile. It builds unchanged for every board in firmware/boards. */
#include <stdint.h>
#include <string.h>

#include "board.h"
#include "nam_prof.h"
#include "wavenet.h"

/* How many blocks to run before exiting. 0 runs for ever. */
#ifndef DEMO_BLOCKS
#define DEMO_BLOCKS 1000
#endif

#define SAMPLE_RATE_HZ 48000u
#define PERIOD_US (DEMO_BLOCK_SIZE * 1000000u / SAMPLE_RATE_HZ)
#define NOTE_PERIOD_SAMPLES 436u /* the open A string */
#define BLOCKS_PER_STACK_CHECK 100u

extern char board_stack_bottom[], board_stack_top[];

static float input[DEMO_BLOCK_SIZE], output[DEMO_BLOCK_SIZE];
static volatile uint32_t blocks_done, checksum;

/* Another file may define this, to start something once the profiler runs. */
__attribute__((weak)) void demo_extra_init(void)
{
}

/* Out of line, so that `nam-prof overhead --function audio_callback` finds it in both builds. */
__attribute__((noinline)) void audio_callback(void)
{
    NAM_PROF_BLOCK();
    wavenet_process(input, output);
}

static int finished(void)
{
    return DEMO_BLOCKS != 0 && blocks_done == DEMO_BLOCKS;
}

/* Stands in for a codec and its driver: a sawtooth goes in, and what comes out is summed up. */
static void audio_interrupt(void)
{
    static uint32_t phase;
    if (finished()) {
        return;
    }
    for (size_t i = 0; i < DEMO_BLOCK_SIZE; i++) {
        phase = (phase + 1u) % NOTE_PERIOD_SAMPLES;
        input[i] = (float)phase / NOTE_PERIOD_SAMPLES - 0.5f;
    }
    audio_callback();
    for (size_t i = 0; i < DEMO_BLOCK_SIZE; i++) {
        uint32_t bits;
        memcpy(&bits, &output[i], sizeof bits);
        checksum = checksum * 31u + bits;
    }
    blocks_done++;
}

/* Builds that print the same checksum computed the same audio, bit for bit. */
static void print_checksum(void)
{
    char digits[] = "00000000\n";
    for (unsigned i = 0; i < 8; i++) {
        digits[i] = "0123456789abcdef"[(checksum >> (28u - 4u * i)) & 15u];
    }
    board_print("output checksum ");
    board_print(digits);
}

int main(void)
{
    board_init();
    wavenet_init();
    NAM_PROF_INIT(board_clock_hz(), PERIOD_US * 1000u);
    NAM_PROF_GAUGE_STACK(board_stack_bottom, board_stack_top);
    demo_extra_init();
    board_start_audio(audio_interrupt, PERIOD_US);

    /* The interrupt goes on after the last block, or this loop could sleep through the end. */
    for (uint32_t checked = 0; !finished();) {
        if (blocks_done - checked >= BLOCKS_PER_STACK_CHECK) {
            checked = blocks_done;
            NAM_PROF_GAUGE_STACK(board_stack_bottom, board_stack_top);
        }
        if (!board_pump()) {
            board_idle();
        }
    }
    board_stop_audio();

    NAM_PROF_GAUGE_STACK(board_stack_bottom, board_stack_top);
    NAM_PROF_FLUSH();
    while (board_pump()) {
    }
    print_checksum();
    return 0;
}
