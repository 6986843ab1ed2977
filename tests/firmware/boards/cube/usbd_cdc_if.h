/* Stands in for the header of that name in a CubeMX project. */
#ifndef USBD_CDC_IF_H
#define USBD_CDC_IF_H

#include <stdint.h>

#define USBD_STATE_CONFIGURED 3u

enum { USBD_OK, USBD_BUSY };

typedef struct {
    volatile uint8_t dev_state;
} USBD_HandleTypeDef;

uint8_t CDC_Transmit_FS(uint8_t *data, uint16_t size);

#endif
