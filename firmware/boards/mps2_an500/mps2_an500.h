/* The registers of QEMU's mps2-an500 that we use: Arm's CMSDK UART and timers. */
#ifndef NAM_PROF_MPS2_AN500_H
#define NAM_PROF_MPS2_AN500_H

#include <stdint.h>

typedef struct {
    volatile uint32_t data, state, control, interrupt, divider;
} cmsdk_uart;

typedef struct {
    volatile uint32_t control, value, reload, interrupt;
} cmsdk_timer;

#define UART0 ((cmsdk_uart *)0x40004000u)
#define UART_STATE_TX_FULL 1u
#define UART_CONTROL_TX_ENABLE 1u

/* Timer 0 paces the audio. Timer 1 is spare: define TIMER1_Handler to use it. */
#define TIMER0 ((cmsdk_timer *)0x40000000u)
#define TIMER1 ((cmsdk_timer *)0x40001000u)
#define TIMER0_IRQ 8
#define TIMER1_IRQ 9
#define TIMER_ENABLE 1u
#define TIMER_INTERRUPT_ENABLE 8u

/* The first half of the dual timer. */
#define DUAL_TIMER_LOAD (*(volatile uint32_t *)0x40002000u)
#define DUAL_TIMER_CONTROL (*(volatile uint32_t *)0x40002008u)
#define DUAL_TIMER_PERIODIC_32_BIT 0xC2u

#define NVIC_ISER (*(volatile uint32_t *)0xE000E100u)
#define NVIC_ICER (*(volatile uint32_t *)0xE000E180u)
#define NVIC_IPR ((volatile uint8_t *)0xE000E400u)

/* The rate that we declare. QEMU has none: one instruction counts as one cycle at this rate. */
#define MPS2_CLOCK_HZ 480000000u

/* With `-icount shift=7` an instruction lasts 128 ns, and the timers tick every 40. */
#define MPS2_TIMER_TICKS(instructions) ((uint32_t)((uint64_t)(instructions) * 16u / 5u))

#endif
