/* What the fixtures of `instrument` share. They hold no mark but a block. */
#ifndef HARNESS_H
#define HARNESS_H

#include <stdint.h>
#include <string.h>

#include "nam_prof.h"

/* Out of line, but open to everything else that a compiler does across functions. */
#define APART __attribute__((noinline))
/* For a test to call by name. */
#define ENTRY extern "C" __attribute__((noinline, used))

/* Takes in every bit of a result. */
template <typename T> __attribute__((always_inline)) inline uint32_t digest(uint32_t sum, T value)
{
    uint32_t words[sizeof value / 4];
    memcpy(words, &value, sizeof words);
    for (const uint32_t word : words) {
        sum = (sum ^ word) * 16777619u + (sum >> 15);
    }
    return sum;
}

#endif
