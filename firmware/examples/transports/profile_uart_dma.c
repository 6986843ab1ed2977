/* The stream over a UART by DMA, with ST's HAL. In CubeMX, give the UART a TX DMA stream in
 * normal mode and enable the UART's own interrupt: without it a transfer never counts as done.
 * Copy this file into your project, and call profile_uart_dma_pump from the idle loop. */
#include "main.h"
#include "nam_prof.h"

#define CACHE_LINE_BYTES 32

/* DMA cannot reach DTCM. If your .bss is there, give this a section in AXI SRAM. */
static uint8_t frame[NAM_PROF_MAX_FRAME] __attribute__((aligned(CACHE_LINE_BYTES)));

/* Never waits. Returns 0 once there is nothing left to send. */
int profile_uart_dma_pump(UART_HandleTypeDef *uart)
{
    static size_t size;

    if (uart->gState != HAL_UART_STATE_READY) {
        return 1;
    }
    if (size == 0) {
        size = nam_prof_read(frame, sizeof frame);
    }
    if (size == 0) {
        return 0;
    }
    /* DMA reads RAM, not the data cache. */
    if (SCB->CCR & SCB_CCR_DC_Msk) {
        SCB_CleanDCache_by_Addr((uint32_t *)(void *)frame, (int32_t)size);
    }
    if (HAL_UART_Transmit_DMA(uart, frame, (uint16_t)size) == HAL_OK) {
        size = 0;
    }
    return 1;
}
