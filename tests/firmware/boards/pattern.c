/* A stream whose every byte is known, in frames of every length. Linking with
 * --wrap=nam_prof_read puts it in place of the profiler's. support/boards.py has its twin. */
#include <stdint.h>

#include "nam_prof.h"

#ifndef PATTERN_BYTES
#define PATTERN_BYTES 6000u
#endif

#ifndef PATTERN_SEED
#define PATTERN_SEED 0u
#endif

size_t __wrap_nam_prof_read(void *out, size_t capacity)
{
    static uint32_t position, frames, left_in_frame;
    if (left_in_frame == 0) {
        left_in_frame = frames++ * 37u % NAM_PROF_MAX_FRAME + 1u;
    }
    size_t size = 0;
    for (; size < capacity && left_in_frame && position < PATTERN_BYTES; left_in_frame--) {
        ((uint8_t *)out)[size++] = (uint8_t)((PATTERN_SEED + position++) * 2654435761u >> 24);
    }
    return size;
}
