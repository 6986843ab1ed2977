/* With the gate off, this must compile to the same code with and without WITH_CALLS. */
#include "nam_prof.h"

void *usart(void);
uint32_t clock_hz(void);

int idle(void)
{
#ifdef WITH_CALLS
    nam_prof_stm32h7_swo_start(clock_hz(), 2000000);
    nam_prof_usart_pump(usart());
    nam_prof_swo_pump();
    nam_prof_rtt_pump();
    return nam_prof_rtt_pump();
#else
    return 0;
#endif
}
