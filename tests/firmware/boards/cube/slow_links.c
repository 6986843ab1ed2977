/* Runs an example pump on this computer, against a link that reads its buffer late and is often
 * busy. What the link sent goes to standard output. The argument is "usb" or "dma". */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "main.h"
#include "nam_prof.h"
#include "usbd_cdc_if.h"

#define POLLS_PER_TRANSFER 3u
#define POLLS_TO_ENUMERATE 5u

int profile_usb_cdc_pump(void);
int profile_uart_dma_pump(UART_HandleTypeDef *uart);

USBD_HandleTypeDef hUsbDeviceFS;
static UART_HandleTypeDef uart3 = {HAL_UART_STATE_READY};
static SCB_Type scb = {SCB_CCR_DC_Msk};
SCB_Type *const SCB = &scb;

static uint8_t behind_cache[NAM_PROF_MAX_FRAME];
static const uint8_t *sending;
static size_t sending_size;

uint8_t CDC_Transmit_FS(uint8_t *data, uint16_t size)
{
    assert(hUsbDeviceFS.dev_state == USBD_STATE_CONFIGURED);
    if (sending) {
        return USBD_BUSY;
    }
    sending = data;
    sending_size = size;
    return USBD_OK;
}

void SCB_CleanDCache_by_Addr(volatile void *start, int32_t size)
{
    assert((uintptr_t)start % 32u == 0);
    memcpy(behind_cache, (const void *)start, (size_t)size);
}

HAL_StatusTypeDef HAL_UART_Transmit_DMA(UART_HandleTypeDef *uart, const uint8_t *data,
                                        uint16_t size)
{
    static unsigned calls;
    (void)data;
    if (sending || ++calls % 4u == 0) {
        return HAL_BUSY;
    }
    uart->gState = HAL_UART_STATE_BUSY_TX;
    sending = behind_cache;
    sending_size = size;
    return HAL_OK;
}

static void finish_transfer(void)
{
    if (sending) {
        fwrite(sending, 1, sending_size, stdout);
    }
    sending = NULL;
    uart3.gState = HAL_UART_STATE_READY;
}

int main(int count, char **arguments)
{
    const int usb = count > 1 && strcmp(arguments[1], "usb") == 0;
    for (unsigned poll = 1; usb ? profile_usb_cdc_pump() : profile_uart_dma_pump(&uart3); poll++) {
        if (poll == POLLS_TO_ENUMERATE) {
            hUsbDeviceFS.dev_state = USBD_STATE_CONFIGURED;
        }
        if (poll % POLLS_PER_TRANSFER == 0) {
            finish_transfer();
        }
    }
    finish_transfer();
    return 0;
}
