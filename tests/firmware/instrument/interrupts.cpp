/* For QEMU: a timed handler interrupts timed calls, at a period that drifts across them. */
#include "board.h"
#include "harness.h"

#define SYST_CSR (*(volatile uint32_t *)0xE000E010u)
#define SYST_RVR (*(volatile uint32_t *)0xE000E014u)
#define SYST_ENABLE_WITH_INTERRUPT 7u

enum { BLOCKS = 300, TICKS = 400, PERIOD = 3001 };

extern "C" uint32_t block(uint32_t seed);

namespace dsp
{
uint32_t direct(uint32_t x);
float scale(float x);
} // namespace dsp

static volatile uint32_t ticks, tick_sum;

ENTRY void SysTick_Handler()
{
    tick_sum = digest(dsp::direct(tick_sum), dsp::scale((float)ticks));
    if (++ticks == TICKS) {
        SYST_CSR = 0;
    }
}

static void print(uint32_t value)
{
    char digits[] = "00000000\n";
    for (unsigned i = 0; i < 8; i++) {
        digits[i] = "0123456789abcdef"[(value >> (28u - 4u * i)) & 15u];
    }
    board_print(digits);
}

int main()
{
    board_init();
    NAM_PROF_INIT(board_clock_hz(), 0);
    SYST_RVR = PERIOD;
    SYST_CSR = SYST_ENABLE_WITH_INTERRUPT;
    uint32_t sum = 0;
    for (uint32_t seed = 0; seed < BLOCKS; seed++) {
        sum = digest(sum, block(seed));
    }
    while (ticks < TICKS) {
    }
    NAM_PROF_FLUSH();
    while (board_pump()) {
    }
    print(sum);
    print(tick_sum);
    return 0;
}
