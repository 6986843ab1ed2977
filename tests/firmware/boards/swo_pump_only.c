/* Pumps SWO once a millisecond, and leaves all of its set-up to the host. */
#include "board.h"
#include "nam_prof.h"

static void tick(void)
{
}

int main(void)
{
    board_init();
    board_start_audio(tick, 1000);
    for (;;) {
        nam_prof_swo_pump();
        board_idle();
    }
}
