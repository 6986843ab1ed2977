/* A block every millisecond, whose work, counts and levels are all known. BLOCKS=0 never ends. */
#include "board.h"
#include "nam_prof.h"

#ifndef BLOCKS
#define BLOCKS 400u
#endif
#ifndef FILTER
#define FILTER "filter"
#endif
#define SLOW_BLOCK 260u

static volatile uint32_t blocks_done;

/* Takes two instructions a turn. */
__attribute__((noinline)) static void spin(uint32_t turns)
{
    __asm__ volatile("1: subs %0, #1\n\tbne 1b" : "+r"(turns)::"cc");
}

__attribute__((noinline)) static void filter(uint32_t turns)
{
    NAM_PROF_SCOPE(FILTER);
    spin(turns);
}

static void process(uint32_t block)
{
    NAM_PROF_BLOCK();
    {
        NAM_PROF_SCOPE("amp");
        filter(30000);
    }
    {
        NAM_PROF_SCOPE("cabinet");
        filter(5000);
        filter(5000);
        spin(10000);
    }
#ifdef SLOW_TURNS
    if (block == SLOW_BLOCK) {
        NAM_PROF_SCOPE("tuner");
        spin(SLOW_TURNS);
    }
#endif
    NAM_PROF_COUNT("operations", 25000);
    NAM_PROF_GAUGE("rail", "mW", block % 4u == 3u ? 700 : 300);
    NAM_PROF_GAUGE("pool", "B", block == 7u ? 4096 : 1024);
    NAM_PROF_GAUGE("offset", "mV", -5);
}

static int finished(void)
{
    return BLOCKS != 0 && blocks_done == BLOCKS;
}

static void audio_interrupt(void)
{
    if (!finished()) {
        process(blocks_done);
        blocks_done++;
    }
}

int main(void)
{
    board_init();
    board_print("booted \x1b[2J[red]<b>\n");
    NAM_PROF_INIT(board_clock_hz(), 1000000);
    board_start_audio(audio_interrupt, 1000);
    while (!finished()) {
        if (!board_pump()) {
            board_idle();
        }
    }
    board_stop_audio();
    NAM_PROF_FLUSH();
    while (board_pump()) {
    }
    return 0;
}
