/* The registers of the STM32H743 and H750 that the board uses, named as in ST's stm32h743xx.h
 * and Arm's core_cm7.h. */
#ifndef NAM_PROF_STM32H7_H
#define NAM_PROF_STM32H7_H

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define SCB_VTOR REGISTER(0xE000ED08u)
#define SCB_CCR REGISTER(0xE000ED14u)
#define SCB_CCR_DC (1u << 16)
#define SCB_CCR_IC (1u << 17)
#define SCB_ICIALLU REGISTER(0xE000EF50u)
#define SCB_DCISW REGISTER(0xE000EF60u)
#define SCB_DCISW_SET_POS 5
#define SCB_DCISW_WAY_POS 30
#define NVIC_ISER(irq) REGISTER(0xE000E100u + (irq) / 32u * 4u)
#define NVIC_ICER(irq) REGISTER(0xE000E180u + (irq) / 32u * 4u)
#define NVIC_IPR ((volatile uint8_t *)0xE000E400u)

#define DBGMCU_IDCODE REGISTER(0x5C001000u)
#define DBGMCU_IDCODE_REV_ID_POS 16
#define DBGMCU_CR REGISTER(0x5C001004u)
#define DBGMCU_CR_DBG_SLEEPD1 1u

#define AXI_TARG7_FN_MOD REGISTER(0x51008108u)

#define FLASH_ACR REGISTER(0x52002000u)
#define FLASH_ACR_LATENCY_2WS 2u
#define FLASH_ACR_WRHIGHFREQ_1 (2u << 4)

#define PWR_CSR1 REGISTER(0x58024804u)
#define PWR_CSR1_ACTVOSRDY (1u << 13)
#define PWR_CR3 REGISTER(0x5802480Cu)
#define PWR_CR3_LDOEN (1u << 1)
#define PWR_D3CR REGISTER(0x58024818u)
#define PWR_D3CR_VOSRDY (1u << 13)
#define PWR_D3CR_VOS (3u << 14)

#define RCC_CR REGISTER(0x58024400u)
#define RCC_CR_PLL1ON (1u << 24)
#define RCC_CR_PLL1RDY (1u << 25)
#define RCC_CFGR REGISTER(0x58024410u)
#define RCC_CFGR_SW_PLL1 3u
#define RCC_CFGR_SWS_PLL1 (3u << 3)
#define RCC_D1CFGR REGISTER(0x58024418u)
#define RCC_D1CFGR_HPRE_DIV2 8u
#define RCC_D1CFGR_D1PPRE_DIV2 (4u << 4)
#define RCC_D2CFGR REGISTER(0x5802441Cu)
#define RCC_D2CFGR_D2PPRE1_DIV2 (4u << 4)
#define RCC_D2CFGR_D2PPRE2_DIV2 (4u << 8)
#define RCC_D3CFGR REGISTER(0x58024420u)
#define RCC_D3CFGR_D3PPRE_DIV2 (4u << 4)
#define RCC_PLLCKSELR REGISTER(0x58024428u)
#define RCC_PLLCKSELR_DIVM1_POS 4
#define RCC_PLLCFGR REGISTER(0x5802442Cu)
#define RCC_PLLCFGR_PLL1RGE_2 (2u << 2)
#define RCC_PLLCFGR_DIVP1EN (1u << 16)
#define RCC_PLLCFGR_DIVR1EN (1u << 18)
#define RCC_PLL1DIVR REGISTER(0x58024430u)
#define RCC_PLL1DIVR_P1_POS 9
#define RCC_PLL1DIVR_Q1_POS 16
#define RCC_PLL1DIVR_R1_POS 24
#define RCC_AHB4ENR REGISTER(0x580244E0u)
#define RCC_AHB4ENR_GPIOBEN (1u << 1)
#define RCC_AHB4ENR_GPIODEN (1u << 3)
#define RCC_APB1LENR REGISTER(0x580244E8u)
#define RCC_APB1LENR_TIM2EN 1u
#define RCC_APB1LENR_TIM5EN (1u << 3)
#define RCC_APB1LENR_USART3EN (1u << 18)
#define RCC_APB2ENR REGISTER(0x580244F0u)
#define RCC_APB2ENR_USART1EN (1u << 4)

typedef struct {
    volatile uint32_t MODER, OTYPER, OSPEEDR, PUPDR, IDR, ODR, BSRR, LCKR, AFR[2];
} stm32_gpio;

#define GPIOB ((stm32_gpio *)0x58020400u)
#define GPIOD ((stm32_gpio *)0x58020C00u)

typedef struct {
    volatile uint32_t CR1, CR2, CR3, BRR, GTPR, RTOR, RQR, ISR, ICR, RDR, TDR;
} stm32_usart;

#define USART1 ((stm32_usart *)0x40011000u)
#define USART3 ((stm32_usart *)0x40004800u)
#define USART_CR1_UE 1u
#define USART_CR1_TE (1u << 3)
#define USART_CR1_FIFOEN (1u << 29)
#define USART_ISR_TXE_TXFNF (1u << 7)

typedef struct {
    volatile uint32_t CR1, CR2, SMCR, DIER, SR, EGR, CCMR1, CCMR2, CCER, CNT, PSC, ARR;
} stm32_timer;

/* Timer 2 paces the audio. Timer 5 is spare: define TIM5_IRQHandler to use it. */
#define TIM2 ((stm32_timer *)0x40000000u)
#define TIM5 ((stm32_timer *)0x40000C00u)
#define TIM2_IRQn 28u
#define TIM5_IRQn 50u
#define TIM_CR1_CEN 1u
#define TIM_DIER_UIE 1u

/* The rates that stm32h7_start_core sets. */
#define STM32H7_CORE_HZ 400000000u
#define STM32H7_TIMER_HZ 200000000u
#define STM32H7_USART_HZ 100000000u

/* Takes the chip from reset to full speed, with both caches on. */
void stm32h7_start_core(void);

#endif
