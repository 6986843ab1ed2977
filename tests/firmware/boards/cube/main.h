/* Stands in for the header of that name in a CubeMX project. */
#ifndef MAIN_H
#define MAIN_H

#include <stdint.h>

typedef enum { HAL_OK, HAL_ERROR, HAL_BUSY } HAL_StatusTypeDef;

enum { HAL_UART_STATE_READY = 0x20, HAL_UART_STATE_BUSY_TX };

typedef struct {
    volatile uint32_t gState;
} UART_HandleTypeDef;

typedef struct {
    uint32_t CCR;
} SCB_Type;

extern SCB_Type *const SCB;
#define SCB_CCR_DC_Msk (1u << 16)

void SCB_CleanDCache_by_Addr(volatile void *start, int32_t size);
HAL_StatusTypeDef HAL_UART_Transmit_DMA(UART_HandleTypeDef *uart, const uint8_t *data,
                                        uint16_t size);

#endif
