/* The stream over USB-CDC with ST's USB device library, as in CubeMX projects and libDaisy.
 * Copy this file into your project, and call profile_usb_cdc_pump from the idle loop. */
#include "nam_prof.h"
#include "usbd_cdc_if.h"

extern USBD_HandleTypeDef hUsbDeviceFS;

/* Never waits. Returns 0 once there is nothing left to send. */
int profile_usb_cdc_pump(void)
{
    /* USB goes on reading a buffer after it has accepted it, so the other one is filled next. */
    static uint8_t frames[2][NAM_PROF_MAX_FRAME];
    static unsigned filling;
    static size_t size;

    /* Until a host has configured the device, CDC_Transmit_FS follows a null pointer. */
    if (hUsbDeviceFS.dev_state != USBD_STATE_CONFIGURED) {
        return 1;
    }
    if (size == 0) {
        size = nam_prof_read(frames[filling], sizeof frames[filling]);
    }
    if (size == 0) {
        return 0;
    }
    if (CDC_Transmit_FS(frames[filling], (uint16_t)size) == USBD_OK) {
        filling ^= 1u;
        size = 0;
    }
    return 1;
}
