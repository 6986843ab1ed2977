/* Blocks of known length from a timer, for ever, on any board. */
#include "board.h"
#include "nam_prof.h"

volatile uint32_t ticks;

/* Takes two instructions a turn. */
__attribute__((noinline)) void spin(uint32_t turns)
{
    __asm__ volatile("1: subs %0, #1\n\tbne 1b" : "+r"(turns)::"cc");
}

__attribute__((noinline)) void audio_callback(void)
{
    NAM_PROF_BLOCK();
    {
        NAM_PROF_SCOPE("long");
        spin(1500);
    }
    for (int i = 0; i < 2; i++) {
        NAM_PROF_SCOPE("short");
        spin(250);
    }
    ticks++;
}

int main(void)
{
    board_init();
    NAM_PROF_INIT(board_clock_hz(), 1000000);
    board_start_audio(audio_callback, 1000);
    for (;;) {
        board_pump();
        board_idle();
    }
}
