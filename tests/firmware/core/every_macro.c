/* Every macro, in C that is also C++. Take out the lines that name one, and it is unmarked. */
#include "board.h"
#include "nam_prof.h"

extern char board_stack_bottom[], board_stack_top[];

#ifndef TURNS
#define TURNS 5000
#endif

/* Two instructions a turn. */
__attribute__((always_inline)) static inline void loop(uint32_t turns)
{
    __asm__ volatile("1: subs %0, #1\n\tbne 1b" : "+r"(turns) : : "cc", "memory");
}

static int evaluated;

__attribute__((noinline)) static float process(float level, int layers)
{
    NAM_PROF_BLOCK();
    for (int i = 0; i < layers; i++) {
        NAM_PROF_SCOPE_AT("layer", i, 3);
        loop(TURNS);
        level *= 1.5f;
    }
    NAM_PROF_LAP_START();
    loop(2 * TURNS);
    NAM_PROF_LAP("lap");
    NAM_PROF_SCOPE("scope");
    loop(4 * TURNS);
    NAM_PROF_COUNT("count", ++evaluated);
    NAM_PROF_GAUGE("gauge", "mW", level);
    return level;
}

int main(void)
{
    volatile float sum = 0;
    board_init();
    NAM_PROF_INIT(board_clock_hz(), 1000000);
    for (int block = 0; block < 10; block++) {
        sum = sum + process(8, 3);
    }
    NAM_PROF_GAUGE_STACK(board_stack_bottom, board_stack_top);
    NAM_PROF_GAUGE_HEAP();
    NAM_PROF_FLUSH();
#ifdef NAM_PROF_CLOCK_QEMU
    while (board_pump()) {
    }
#endif
    return sum == 270 && evaluated % 10 == 0 ? 0 : 1;
}
