/* An STM32H743 or H750. One define chooses the link to the host:
 *
 *   (none)             USART3 on PD8, which a Nucleo-144 wires to its ST-LINK's serial port
 *   BOARD_LINK_USART1  USART1 on PB6, pin D13 of a Daisy Seed
 *   BOARD_LINK_SWO     SWO on PB3
 *   BOARD_LINK_RTT     RTT
 *
 * BOARD_BAUD sets the rate of the first three. */
#include "board.h"

#include "nam_prof.h"
#include "startup.h"
#include "stm32h7.h"

/* Below the highest priority, so that a sampler can interrupt the audio. */
#define AUDIO_PRIORITY 0x80u

#if defined(BOARD_LINK_SWO) || defined(BOARD_LINK_RTT)

#ifndef BOARD_BAUD
#define BOARD_BAUD 2000000u
#endif

static void start_link(void)
{
#ifdef BOARD_LINK_SWO
    nam_prof_stm32h7_swo_start(STM32H7_CORE_HZ, BOARD_BAUD);
#endif
}

int board_pump(void)
{
#ifdef BOARD_LINK_SWO
    return nam_prof_swo_pump();
#else
    return nam_prof_rtt_pump();
#endif
}

/* These two links carry the stream alone. */
void board_print(const char *text)
{
    (void)text;
}

#else

#ifndef BOARD_BAUD
#define BOARD_BAUD 115200u
#endif

#define TX_ALTERNATE_FUNCTION 7u

static void route_tx(stm32_gpio *port, uint32_t pin)
{
    port->AFR[pin / 8u] |= TX_ALTERNATE_FUNCTION << (pin % 8u * 4u);
    port->MODER = (port->MODER & ~(3u << (2u * pin))) | 2u << (2u * pin);
}

#ifdef BOARD_LINK_USART1
#define LINK USART1
#else
#define LINK USART3
#endif

static void start_link(void)
{
    RCC_AHB4ENR |= RCC_AHB4ENR_GPIOBEN | RCC_AHB4ENR_GPIODEN;
    (void)RCC_AHB4ENR; /* reading back gives a clock time to start */
#ifdef BOARD_LINK_USART1
    RCC_APB2ENR |= RCC_APB2ENR_USART1EN;
    (void)RCC_APB2ENR;
    route_tx(GPIOB, 6);
#else
    RCC_APB1LENR |= RCC_APB1LENR_USART3EN;
    (void)RCC_APB1LENR;
    route_tx(GPIOD, 8);
#endif
    LINK->BRR = (STM32H7_USART_HZ + BOARD_BAUD / 2u) / BOARD_BAUD;
    LINK->CR1 = USART_CR1_FIFOEN | USART_CR1_TE;
    LINK->CR1 |= USART_CR1_UE;
}

int board_pump(void)
{
    return nam_prof_usart_pump(LINK);
}

void board_print(const char *text)
{
    for (; *text; text++) {
        while (!(LINK->ISR & USART_ISR_TXE_TXFNF)) {
        }
        LINK->TDR = (uint8_t)*text;
    }
}

#endif

static volatile board_handler audio_handler;

static void TIM2_IRQHandler(void)
{
    TIM2->SR = 0;
    (void)TIM2->SR; /* or a short handler returns before the flag is down, and runs twice */
    audio_handler();
}

__attribute__((weak)) void TIM5_IRQHandler(void)
{
    Default_Handler();
}

__attribute__((section(".vectors"), used)) static const board_handler vectors[] = {
    BOARD_CORE_VECTORS,
    [16 + TIM2_IRQn] = TIM2_IRQHandler,
    [16 + TIM5_IRQn] = TIM5_IRQHandler,
};

void board_init(void)
{
    SCB_VTOR = (uintptr_t)vectors;
    stm32h7_start_core();
    start_link();
}

uint32_t board_clock_hz(void)
{
    return STM32H7_CORE_HZ;
}

void board_start_audio(board_handler handler, uint32_t period_us)
{
    audio_handler = handler;
    RCC_APB1LENR |= RCC_APB1LENR_TIM2EN;
    (void)RCC_APB1LENR;
    TIM2->ARR = period_us * (STM32H7_TIMER_HZ / 1000000u) - 1u;
    TIM2->CNT = 0;
    TIM2->DIER = TIM_DIER_UIE;
    TIM2->CR1 = TIM_CR1_CEN;
    NVIC_IPR[TIM2_IRQn] = AUDIO_PRIORITY;
    NVIC_ISER(TIM2_IRQn) = 1u << TIM2_IRQn % 32u;
}

void board_stop_audio(void)
{
    NVIC_ICER(TIM2_IRQn) = 1u << TIM2_IRQn % 32u;
    TIM2->CR1 = 0;
}

void board_idle(void)
{
    __asm__ volatile("wfi" ::: "memory");
}

void board_exit(int status)
{
    (void)status;
    for (;;) {
        board_idle();
    }
}
