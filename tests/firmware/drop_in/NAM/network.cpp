/* Laps inside laps, on types that are registered before main. Each type has one kernel, whose
 * instructions a test can count. */
#include "network.h"

#include "profiling.h"

#ifdef NAM_PROFILING
static const int CONVOLVE = nam::profiling::register_type("convolve");
static const int SATURATE = nam::profiling::register_type("saturate");
static const int SCALE = nam::profiling::register_type("scale");
#endif

namespace
{
constexpr int TAPS = 9;
uint32_t samples[nam::MOST_FRAMES + TAPS];
} // namespace

#define KERNEL extern "C" __attribute__((noinline, used))

KERNEL void convolve(int frames)
{
    for (int i = 0; i < frames; i++) {
        for (int tap = 1; tap < TAPS; tap++) {
            samples[i] += samples[i + tap] * tap;
        }
    }
}

KERNEL void saturate(int frames)
{
    for (int i = 0; i < frames; i++) {
        samples[i] ^= samples[i] >> 7;
    }
}

KERNEL void scale(int frames)
{
    for (int i = 0; i < frames; i++) {
        samples[i] = samples[i] * 5 + i;
    }
}

/* In no type. */
KERNEL uint32_t fold(int frames)
{
    uint32_t sum = 0;
    for (int i = 0; i < frames; i++) {
        sum = sum * 31 + samples[i];
    }
    return sum;
}

__attribute__((noinline)) static void layer(int frames)
{
    NAM_PROFILE_START();
    convolve(frames);
    NAM_PROFILE_ADD(CONVOLVE);
    saturate(frames);
    NAM_PROFILE_ADD_NORESTART(SATURATE);
}

uint32_t nam::process(int frames)
{
    NAM_PROFILE_START();
    scale(frames);
    NAM_PROFILE_ADD(SCALE);
    for (int i = 0; i < LAYERS; i++) {
        layer(frames);
    }
    const uint32_t sum = fold(frames);
    NAM_PROFILE_RESTART();
    scale(frames);
    NAM_PROFILE_ADD(SCALE);
    return sum;
}
