/* A user's program with one mark, for the desktop or for QEMU. */
#include "nam_prof.h"

#ifdef __arm__
#include "board.h"
#endif

int main(void)
{
#ifdef __arm__
    board_init();
#endif
    NAM_PROF_INIT(480000000u, 0);
    for (int i = 0; i < 7; i++) {
        NAM_PROF_BLOCK();
        NAM_PROF_SCOPE("work");
    }
    NAM_PROF_FLUSH();
#ifdef __arm__
    while (board_pump()) {
    }
#endif
    return 0;
}
