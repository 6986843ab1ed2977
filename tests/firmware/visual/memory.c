/* No blocks: a known depth of stack, known allocations, and a count past 32 bits. */
#include <stdlib.h>

#include "board.h"
#include "nam_prof.h"

#define DEEP_BYTES 3000u

extern char board_stack_bottom[], board_stack_top[];

static void *volatile kept, *volatile passing;

__attribute__((noinline)) static void go_deep(void)
{
    volatile char deep[DEEP_BYTES];
    for (unsigned i = 0; i < sizeof deep; i++) {
        deep[i] = 0;
    }
}

__attribute__((noinline)) static void note_memory(void)
{
    NAM_PROF_GAUGE_STACK(board_stack_bottom, board_stack_top);
    NAM_PROF_GAUGE_HEAP();
    NAM_PROF_COUNT("operations", 3000000000u);
}

int main(void)
{
    board_init();
    NAM_PROF_INIT(board_clock_hz(), 0);
    kept = malloc(1000);
    passing = malloc(20000);
    note_memory();
    free(passing);
    go_deep();
    note_memory();
    NAM_PROF_FLUSH();
    while (board_pump()) {
    }
    return 0;
}
