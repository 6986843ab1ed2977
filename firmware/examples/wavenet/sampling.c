/* With -DDEMO_SAMPLING, the board's spare timer samples the program counter. */
#include "nam_prof.h"

#if defined(NAM_PROFILING) && defined(DEMO_SAMPLING)

#ifdef NAM_PROF_CLOCK_QEMU

#include "mps2_an500.h"

/* An emulator's link has no baud rate, and its runs are short. */
#define USUAL_SAMPLE_HZ 10000u
#define TIMER_HZ MPS2_TIMER_TICKS(MPS2_CLOCK_HZ)

/* The second half of the dual timer. */
#define DUAL_TIMER2_LOAD (*(volatile uint32_t *)0x40002020u)
#define DUAL_TIMER2_CONTROL (*(volatile uint32_t *)0x40002028u)

static void enable_timer(void)
{
    NVIC_IPR[TIMER1_IRQ] = 0;
    NVIC_ISER = 1u << TIMER1_IRQ;
}

static void set_timer(uint32_t ticks)
{
    TIMER1->interrupt = 1;
    TIMER1->reload = ticks;
    TIMER1->control = TIMER_ENABLE | TIMER_INTERRUPT_ENABLE;
    /* As for the audio: a silent timer just behind ours, or QEMU sleeps through two deadlines. */
    DUAL_TIMER2_LOAD = ticks;
    DUAL_TIMER2_CONTROL = DUAL_TIMER_PERIODIC_32_BIT;
}

NAM_PROF_SAMPLER(TIMER1_Handler);

#else

#include "stm32h7.h"

/* About half of what 115200 baud carries. */
#define USUAL_SAMPLE_HZ 1000u
#define TIMER_HZ STM32H7_TIMER_HZ

static void enable_timer(void)
{
    RCC_APB1LENR |= RCC_APB1LENR_TIM5EN;
    (void)RCC_APB1LENR;
    TIM5->DIER = TIM_DIER_UIE;
    NVIC_IPR[TIM5_IRQn] = 0;
    NVIC_ISER(TIM5_IRQn) = 1u << TIM5_IRQn % 32u;
}

static void set_timer(uint32_t ticks)
{
    TIM5->SR = 0;
    TIM5->CNT = 0; /* after a late interrupt, the count may be past the new limit */
    TIM5->ARR = ticks;
    TIM5->CR1 = TIM_CR1_CEN;
    (void)TIM5->SR; /* or the handler returns before the flag is down, and runs twice */
}

NAM_PROF_SAMPLER(TIM5_IRQHandler);

#endif

#ifndef DEMO_SAMPLE_HZ
#define DEMO_SAMPLE_HZ USUAL_SAMPLE_HZ
#endif

void demo_extra_init(void)
{
    enable_timer();
    NAM_PROF_SAMPLER_START(set_timer, TIMER_HZ / DEMO_SAMPLE_HZ);
}

#endif
