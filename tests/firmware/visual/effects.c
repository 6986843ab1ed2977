/* Two stand-in effects after the WaveNet demo, so that the README's pictures have a load that
 * moves. Link it with --wrap=wavenet_process. */
#include <stdint.h>

#include "nam_prof.h"

#define SWELL_BLOCKS 2600u
#define BLOCKS_PER_TUNING 730u

void real_process(const float *input, float *output) __asm__("__real_wavenet_process");
void wrapped_process(const float *input, float *output) __asm__("__wrap_wavenet_process");

static void spin(uint32_t turns)
{
    __asm__ volatile("1: subs %0, #1\n\tbne 1b" : "+r"(turns)::"cc");
}

void wrapped_process(const float *input, float *output)
{
    static uint32_t block, noise = 1;
    {
        NAM_PROF_SCOPE("amp");
        real_process(input, output);
    }
    noise = noise * 1664525u + 1013904223u;
    const uint32_t phase = block++ % SWELL_BLOCKS;
    const uint32_t grains = 4u + phase * (SWELL_BLOCKS - phase) / 60000u + (noise >> 29);
    NAM_PROF_GAUGE("shimmer", "grains", grains);
    {
        NAM_PROF_SCOPE("shimmer");
        spin(1200u * grains);
    }
    if (block % BLOCKS_PER_TUNING == 0) {
        NAM_PROF_SCOPE("tuner");
        spin(34000);
    }
}
