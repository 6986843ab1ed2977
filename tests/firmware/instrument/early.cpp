/* Start-up code that calls a function before RAM is set up, as vendors' does with SystemInit. */
#include "harness.h"

extern "C" void Reset_Handler();
extern "C" char board_stack_top[];

static volatile uint32_t words[4];

ENTRY void clear()
{
    for (volatile uint32_t &word : words) {
        word = 0;
    }
}

ENTRY void early_reset()
{
    clear();
    Reset_Handler();
}

/* This file is linked first, so these come before the board's. */
static const struct {
    char *stack;
    void (*reset)();
} vectors __attribute__((section(".vectors"), used)) = {board_stack_top, early_reset};

ENTRY void late()
{
    clear();
}
