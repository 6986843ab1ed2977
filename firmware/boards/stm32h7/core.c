/* Power, clocks and caches. The internal oscillator and 400 MHz suit every H743 and H750,
 * whatever its silicon revision or crystal, as long as the core is fed by the chip's LDO. */
#include "stm32h7.h"

/* 64 MHz / 16 * 200 = 800 MHz, halved for the core and again for the trace clock. */
#define PLL_M 16u
#define PLL_N 200u
#define PLL_P 2u
#define PLL_Q 2u
#define PLL_R 4u

#define SUPPLY_POLLS 1000
#define REVISION_V_AND_LATER 0x2000u

/* 16 KiB in lines of 32 bytes. */
#define DATA_CACHE_WAYS 4u
#define DATA_CACHE_SETS 128u

static void barrier(void)
{
    __asm__ volatile("dsb\n\tisb" ::: "memory");
}

static void wait_for(const volatile uint32_t *status, uint32_t bits)
{
    while ((*status & bits) != bits) {
    }
}

static void raise_voltage(void)
{
    PWR_CR3 = PWR_CR3_LDOEN;
    /* The LDO has been on since reset, so this is brief. Renode never sets the bit. */
    for (int poll = 0; poll < SUPPLY_POLLS && !(PWR_CSR1 & PWR_CSR1_ACTVOSRDY); poll++) {
    }
    PWR_D3CR |= PWR_D3CR_VOS;
    (void)PWR_D3CR;
    wait_for(&PWR_D3CR, PWR_D3CR_VOSRDY);
}

static void raise_clock(void)
{
    RCC_PLLCKSELR = PLL_M << RCC_PLLCKSELR_DIVM1_POS;
    RCC_PLLCFGR = RCC_PLLCFGR_PLL1RGE_2 | RCC_PLLCFGR_DIVP1EN | RCC_PLLCFGR_DIVR1EN;
    RCC_PLL1DIVR = (PLL_N - 1u) | (PLL_P - 1u) << RCC_PLL1DIVR_P1_POS |
                   (PLL_Q - 1u) << RCC_PLL1DIVR_Q1_POS | (PLL_R - 1u) << RCC_PLL1DIVR_R1_POS;
    RCC_CR |= RCC_CR_PLL1ON;
    wait_for(&RCC_CR, RCC_CR_PLL1RDY);

    RCC_D1CFGR = RCC_D1CFGR_HPRE_DIV2 | RCC_D1CFGR_D1PPRE_DIV2;
    RCC_D2CFGR = RCC_D2CFGR_D2PPRE1_DIV2 | RCC_D2CFGR_D2PPRE2_DIV2;
    RCC_D3CFGR = RCC_D3CFGR_D3PPRE_DIV2;
    RCC_CFGR |= RCC_CFGR_SW_PLL1;
    wait_for(&RCC_CFGR, RCC_CFGR_SWS_PLL1);

    /* Flash starts with 7 wait states, and needs 2 on a 200 MHz bus. */
    FLASH_ACR = FLASH_ACR_LATENCY_2WS | FLASH_ACR_WRHIGHFREQ_1;
}

static void enable_caches(void)
{
    SCB_ICIALLU = 0;
    for (uint32_t way = 0; way < DATA_CACHE_WAYS; way++) {
        for (uint32_t set = 0; set < DATA_CACHE_SETS; set++) {
            SCB_DCISW = way << SCB_DCISW_WAY_POS | set << SCB_DCISW_SET_POS;
        }
    }
    barrier();
    SCB_CCR |= SCB_CCR_IC | SCB_CCR_DC;
    barrier();
}

void stm32h7_start_core(void)
{
    /* Revision Y can return wrong data from AXI SRAM when several reads are in flight. */
    if (DBGMCU_IDCODE >> DBGMCU_IDCODE_REV_ID_POS < REVISION_V_AND_LATER) {
        AXI_TARG7_FN_MOD = 1;
    }
    /* Without this the cycle counter stops in sleep, and a probe cannot reach the core. */
    DBGMCU_CR |= DBGMCU_CR_DBG_SLEEPD1;
    raise_voltage();
    raise_clock();
    enable_caches();
}
