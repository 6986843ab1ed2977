/* The registers that the transports use. Private to this folder.
 * Sources: Arm's core_cm7.h, ST's stm32h743xx.h, and RM0433's chapter on debug infrastructure. */
#ifndef NAM_PROF_PORTS_REGISTERS_H
#define NAM_PROF_PORTS_REGISTERS_H

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

/* Every Armv7-M and Armv8-M core. */
#define SCB_CCR REGISTER(0xE000ED14u)
#define SCB_CCR_DC (1u << 16)
#define SCB_DCCIMVAC REGISTER(0xE000EF70u)
#define DCB_DEMCR REGISTER(0xE000EDFCu)
#define DCB_DEMCR_TRCENA (1u << 24)
#define ITM_PORT(number) REGISTER(0xE0000000u + 4u * (number))
#define ITM_PORT_READY 1u
#define ITM_TER REGISTER(0xE0000E00u)
#define ITM_TCR REGISTER(0xE0000E80u)
#define ITM_TCR_ITMENA 1u
#define ITM_TCR_TRACEBUSID_1 (1u << 16)
#define ITM_LAR REGISTER(0xE0000FB0u)
#define CORESIGHT_UNLOCK 0xC5ACCE55u

/* An STM32's USART. */
#define USART_ISR(base) REGISTER((base) + 0x1Cu)
#define USART_ISR_TXE_TXFNF (1u << 7)
#define USART_TDR(base) REGISTER((base) + 0x28u)

/* The STM32H7. */
#define RCC_CFGR REGISTER(0x58024410u)
#define RCC_CFGR_SWS (7u << 3)
#define RCC_CFGR_SWS_PLL1 (3u << 3)
#define RCC_PLL1DIVR REGISTER(0x58024430u)
#define RCC_PLL1DIVR_P1_POS 9
#define RCC_PLL1DIVR_R1_POS 24
#define RCC_PLL1DIVR_MASK 0x7Fu
#define RCC_AHB4ENR REGISTER(0x580244E0u)
#define RCC_AHB4ENR_GPIOBEN (1u << 1)
#define GPIOB_MODER REGISTER(0x58020400u)
#define GPIOB_OSPEEDR REGISTER(0x58020408u)
#define GPIOB_AFRL REGISTER(0x58020420u)
#define DBGMCU_CR REGISTER(0x5C001004u)
#define DBGMCU_CR_DBG_SLEEPD1 1u
#define DBGMCU_CR_DBG_TRACECKEN (1u << 20)
#define DBGMCU_CR_DBG_CKD1EN (1u << 21)
#define DBGMCU_CR_DBG_CKD3EN (1u << 22)
#define SWO_CODR REGISTER(0x5C003010u)
#define SWO_SPPR REGISTER(0x5C0030F0u)
#define SWO_SPPR_NRZ 2u
#define SWO_LAR REGISTER(0x5C003FB0u)
#define SWTF_CTRL REGISTER(0x5C004000u)
#define SWTF_CTRL_ENS0 1u
#define SWTF_LAR REGISTER(0x5C004FB0u)

#endif
