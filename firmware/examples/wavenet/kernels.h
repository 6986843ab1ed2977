/* The network's steps, one function for each category. Each works on a whole block, stored as
 * frames of 2 or 4 `channels`. Matrices are stored as [output][input]. */
#ifndef WAVENET_KERNELS_H
#define WAVENET_KERNELS_H

#include <stddef.h>

#include "wavenet.h"

#define TAPS ((size_t)3)
#define MAX_CHANNELS ((size_t)4)

/* Kept out of line even under LTO, so that `instrument` and sampling can find them by name. */
#define KERNEL __attribute__((noinline))

/* A loop that is copied into its caller, where the channel count is a constant. */
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 24")

/* A layer's past input. Blocks are appended until there is no room, and then the last `lookback`
 * floats move to the front: that is why some blocks take longer than others. */
typedef struct {
    float *start, *next, *end;
    size_t lookback;
} history;

/* Appends a block, and returns where it now stands, with the lookback just before it. */
KERNEL const float *kernel_ringbuf(history *past, const float *in, size_t channels);

/* `weights` is [output][input][tap], oldest tap first, and then a bias for each output. */
KERNEL void kernel_conv1d(float *out, const float *in, const float *weights, size_t channels,
                          size_t dilation);

/* Adds the network's own input, scaled for each channel. */
KERNEL void kernel_input_mixin(float *sum, const float *input, const float *gains, size_t channels);

KERNEL void kernel_activation(float *values, size_t channels);

/* Adds a layer's output to what the head will read. */
KERNEL void kernel_copies(float *sum, const float *in, size_t channels);

/* Adds to the residual path. `weights` is a matrix and then a bias for each output. */
KERNEL void kernel_layer1x1(float *sum, const float *in, const float *weights, size_t channels);

/* Into an array of layers: from 1 channel to 4, or from 4 to 2. */
KERNEL void kernel_rechannel(float *out, const float *in, const float *weights, size_t channels);

/* Out of an array: from 4 channels to 2, or from 2 to 1. Only the latter has a bias. */
KERNEL void kernel_head1x1(float *out, const float *in, const float *weights, size_t channels);

#endif
