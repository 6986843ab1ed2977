/* Pumps once a millisecond, on any board. */
#include "board.h"

static void tick(void)
{
}

int main(void)
{
    board_init();
    board_start_audio(tick, 1000);
    for (;;) {
        board_pump();
        board_idle();
    }
}
