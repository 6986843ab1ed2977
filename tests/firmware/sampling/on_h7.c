/* The workload for ever, on the STM32H7 board. */
#include "board.h"
#include "nam_prof.h"

void workload(uint32_t turns);

__attribute__((weak)) void demo_extra_init(void)
{
}

static void audio_callback(void)
{
    NAM_PROF_BLOCK();
    workload(8);
}

int main(void)
{
    board_init();
    NAM_PROF_INIT(board_clock_hz(), 1000000);
    demo_extra_init();
    board_start_audio(audio_callback, 1000);
    for (;;) {
        if (!board_pump()) {
            board_idle();
        }
    }
}
