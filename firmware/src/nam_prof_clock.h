/* The three clocks. */
#ifndef NAM_PROF_CLOCK_H
#define NAM_PROF_CLOCK_H

#include "nam_prof.h"

/* Each gives:
 *   CLOCK_COUNTER         the address of a 32-bit counter that counts up
 *   CLOCK_RATE(hz)        the rate to declare to the host
 *   CLOCK_NS_PER_SECOND   nanoseconds x declared rate / this = ticks
 *   clock_start()         makes the counter run, and says whether it had been switched off
 */
#if defined(NAM_PROF_CLOCK_DESKTOP)

#define CLOCK_KIND WIRE_CLOCK_DESKTOP
#define CLOCK_COUNTER NULL
#define CLOCK_RATE(hz) ((void)(hz), 1000000000u)
#define CLOCK_NS_PER_SECOND 1000000000u
#define clock_start() 0

#elif defined(NAM_PROF_CLOCK_QEMU)

/* The FPGA's 25 MHz counter on mps2-an500. Under `-icount shift=7` it ticks 16 times for every
 * 5 instructions. */
#define CLOCK_KIND WIRE_CLOCK_QEMU
#define CLOCK_COUNTER ((const volatile uint32_t *)0x40028018u)
#define CLOCK_RATE(hz) (hz)
#define CLOCK_NS_PER_SECOND (1000000000u / 16u * 5u)
#define clock_start() 0

#else

/* Armv7-M ARM, C1.6.5 and C1.8.7; the lock is CoreSight's, which the Cortex-M7 has. */
#define CLOCK_DEMCR (*(volatile uint32_t *)0xE000EDFCu)
#define CLOCK_DEMCR_TRCENA (1u << 24)
#define CLOCK_DWT_CTRL (*(volatile uint32_t *)0xE0001000u)
#define CLOCK_DWT_CTRL_CYCCNTENA 1u
#define CLOCK_DWT_LAR (*(volatile uint32_t *)0xE0001FB0u)
#define CLOCK_DWT_LAR_KEY 0xC5ACCE55u

#define CLOCK_KIND WIRE_CLOCK_DWT
#define CLOCK_COUNTER ((const volatile uint32_t *)0xE0001004u)
#define CLOCK_RATE(hz) (hz)
#define CLOCK_NS_PER_SECOND 1000000000u

/* The count itself is left alone, as the application may be using it too. */
__attribute__((unused)) static inline int clock_start(void)
{
    const uint32_t demcr = CLOCK_DEMCR;
    CLOCK_DEMCR = demcr | CLOCK_DEMCR_TRCENA;
    /* Always unlocked, since the lock's status register can lie. */
    CLOCK_DWT_LAR = CLOCK_DWT_LAR_KEY;
    const uint32_t control = CLOCK_DWT_CTRL;
    CLOCK_DWT_CTRL = control | CLOCK_DWT_CTRL_CYCCNTENA;
    return !(demcr & CLOCK_DEMCR_TRCENA) || !(control & CLOCK_DWT_CTRL_CYCCNTENA);
}

#endif
#endif
