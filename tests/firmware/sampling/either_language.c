/* Compiled as C and as C++, with the gate and without. */
#include "nam_prof.h"

volatile uint32_t reload;

static void set_timer(uint32_t ticks)
{
    reload = ticks;
}

NAM_PROF_SAMPLER(Spare_IRQHandler);

void start(uint32_t timer_hz)
{
    NAM_PROF_SAMPLER_START(set_timer, timer_hz / 1000u);
}
