/* The dilated convolution, written three ways to give `nam-prof compare` something to compare.
 * Choose one with -DDEMO_CONV=CONV_NAIVE, CONV_UNROLLED or CONV_TUNED. */
#include <math.h>

#include "kernels.h"
#include "nam_prof.h"

#define CONV_NAIVE 1
#define CONV_UNROLLED 2
#define CONV_TUNED 3

#ifndef DEMO_CONV
#define DEMO_CONV CONV_TUNED
#endif

#if DEMO_CONV == CONV_NAIVE || DEMO_CONV == CONV_UNROLLED

#if DEMO_CONV == CONV_NAIVE
#undef UNROLL
#define UNROLL
#endif

/* The definition, loop for loop. */
SPECIALISED void convolve(float *out, const float *in, const float *weights, size_t channels,
                          size_t dilation)
{
    const float *bias = weights + channels * channels * TAPS;
    const float *oldest = in - (TAPS - 1) * dilation * channels;
    for (size_t frame = 0; frame < DEMO_BLOCK_SIZE; frame++) {
        UNROLL
        for (size_t o = 0; o < channels; o++) {
            float sum = bias[o];
            UNROLL
            for (size_t i = 0; i < channels; i++) {
                UNROLL
                for (size_t tap = 0; tap < TAPS; tap++) {
                    sum = fmaf(weights[(o * channels + i) * TAPS + tap],
                               oldest[(frame + tap * dilation) * channels + i], sum);
                }
            }
            out[frame * channels + o] = sum;
        }
    }
}

#elif DEMO_CONV == CONV_TUNED

/* Two outputs at a time: their 24 weights fit the FPU's registers, and stay there all block. */
SPECIALISED void convolve(float *restrict out, const float *restrict in,
                          const float *restrict weights, size_t channels, size_t dilation)
{
    const float *bias = weights + channels * channels * TAPS;
    const size_t row = channels * TAPS, step = dilation * channels;
    for (size_t o = 0; o < channels; o += 2, weights += 2 * row) {
        const float *taps[TAPS] = {in - 2 * step, in - step, in};
        for (size_t at = 0; at < DEMO_BLOCK_SIZE * channels; at += channels) {
            float first = bias[o], second = bias[o + 1];
            UNROLL
            for (size_t k = 0; k < row; k++) {
                const float sample = taps[k % TAPS][at + k / TAPS];
                first = fmaf(weights[k], sample, first);
                second = fmaf(weights[row + k], sample, second);
            }
            out[at + o] = first;
            out[at + o + 1] = second;
        }
    }
}

#else
#error "DEMO_CONV must be CONV_NAIVE, CONV_UNROLLED or CONV_TUNED"
#endif

void kernel_conv1d(float *out, const float *in, const float *weights, size_t channels,
                   size_t dilation)
{
    NAM_PROF_SCOPE("conv1d");
    if (channels == 4) {
        convolve(out, in, weights, 4, dilation);
    } else {
        convolve(out, in, weights, 2, dilation);
    }
}
