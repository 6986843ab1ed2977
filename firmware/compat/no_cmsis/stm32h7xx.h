/* NeuralAmpModelerCore's profiling.cpp includes ST's header on every Cortex-M4 and M7. The
 * drop-in leaves that file unused, and this lets it compile where the header is missing. */
#ifndef NAM_PROF_NO_CMSIS_H
#define NAM_PROF_NO_CMSIS_H

#include <stdint.h>

typedef struct {
    volatile uint32_t CTRL, CYCCNT;
} DWT_Type;

/* Armv7-M ARM, C1.8.6. */
#define DWT ((DWT_Type *)0xE0001000u)

#endif
