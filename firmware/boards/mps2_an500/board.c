/* QEMU's mps2-an500, a Cortex-M7. */
#include "board.h"

#include "mps2_an500.h"
#include "nam_prof.h"
#include "startup.h"

/* Below the highest priority, so that a sampler can interrupt the audio. */
#define AUDIO_PRIORITY 0x80u
#define SEMIHOSTING_EXIT_EXTENDED 0x20u
#define SEMIHOSTING_APPLICATION_EXIT 0x20026u

static volatile board_handler audio_handler;

static void TIMER0_Handler(void)
{
    TIMER0->interrupt = 1;
    audio_handler();
}

__attribute__((weak)) void TIMER1_Handler(void)
{
    Default_Handler();
}

__attribute__((section(".vectors"), used)) static const board_handler vectors[] = {
    BOARD_CORE_VECTORS,
    [16 + TIMER0_IRQ] = TIMER0_Handler,
    [16 + TIMER1_IRQ] = TIMER1_Handler,
};

void board_init(void)
{
    UART0->divider = 16;
    UART0->control = UART_CONTROL_TX_ENABLE;
}

uint32_t board_clock_hz(void)
{
    return MPS2_CLOCK_HZ;
}

void board_start_audio(board_handler handler, uint32_t period_us)
{
    audio_handler = handler;
    TIMER0->reload = period_us * MPS2_TIMER_TICKS(MPS2_CLOCK_HZ / 1000000u) - 1u;
    TIMER0->control = TIMER_ENABLE | TIMER_INTERRUPT_ENABLE;
    /* In WFI, QEMU 7.2 skips ahead by two timer deadlines, and would lose every other
     * interrupt. A silent timer just behind ours takes the second skip. */
    DUAL_TIMER_LOAD = TIMER0->reload;
    DUAL_TIMER_CONTROL = DUAL_TIMER_PERIODIC_32_BIT;
    NVIC_IPR[TIMER0_IRQ] = AUDIO_PRIORITY;
    NVIC_ISER = 1u << TIMER0_IRQ;
}

void board_stop_audio(void)
{
    NVIC_ICER = 1u << TIMER0_IRQ;
    TIMER0->control = 0;
    DUAL_TIMER_CONTROL = 0;
}

int board_pump(void)
{
#ifdef NAM_PROFILING
    static uint8_t bytes[64];
    static size_t sent, size;
    for (;;) {
        for (size_t next = sent, end = size; next != end; next++) {
            if (UART0->state & UART_STATE_TX_FULL) {
                sent = next;
                return 1;
            }
            UART0->data = bytes[next];
        }
        sent = 0;
        size = nam_prof_read(bytes, sizeof bytes);
        if (size == 0) {
            return 0;
        }
    }
#else
    return 0;
#endif
}

void board_print(const char *text)
{
    for (; *text; text++) {
        while (UART0->state & UART_STATE_TX_FULL) {
        }
        UART0->data = (uint8_t)*text;
    }
}

void board_idle(void)
{
    __asm__ volatile("wfi" ::: "memory");
}

void board_exit(int status)
{
    while (UART0->state & UART_STATE_TX_FULL) {
    }
    const uint32_t arguments[2] = {SEMIHOSTING_APPLICATION_EXIT, (uint32_t)status};
    register uint32_t call __asm__("r0") = SEMIHOSTING_EXIT_EXTENDED;
    register const uint32_t *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xAB" : "+r"(call) : "r"(block) : "memory");
    for (;;) {
    }
}
