#include "kernels.h"

#include <math.h>

#include "nam_prof.h"

enum { PLAIN = 0, ADD = 1, BIASED = 2 };

/* out = weights x in. ADD keeps what `out` holds, and BIASED finds a bias after the matrix. */
SPECIALISED void mix(float *restrict out, const float *restrict in, const float *restrict weights,
                     size_t outputs, size_t inputs, int how)
{
    for (size_t frame = 0; frame < DEMO_BLOCK_SIZE; frame++, out += outputs, in += inputs) {
        UNROLL
        for (size_t o = 0; o < outputs; o++) {
            float sum = how & ADD ? out[o] : 0.0f;
            UNROLL
            for (size_t i = 0; i < inputs; i++) {
                sum = fmaf(weights[o * inputs + i], in[i], sum);
            }
            out[o] = how & BIASED ? sum + weights[outputs * inputs + o] : sum;
        }
    }
}

/* Not memcpy, so that a sampler charges the time to the kernel that copies. `count` is even. */
SPECIALISED float *copy(float *to, const float *from, size_t count)
{
    for (const float *end = from + count; from != end; to += 2, from += 2) {
        const float first = from[0], second = from[1];
        to[0] = first;
        to[1] = second;
    }
    return to;
}

const float *kernel_ringbuf(history *past, const float *in, size_t channels)
{
    NAM_PROF_SCOPE("ringbuf");
    const size_t count = channels * DEMO_BLOCK_SIZE;
    float *block = past->next;
    if ((size_t)(past->end - block) < count) {
        block = copy(past->start, block - past->lookback, past->lookback);
    }
    past->next = copy(block, in, count);
    return block;
}

void kernel_input_mixin(float *sum, const float *input, const float *gains, size_t channels)
{
    NAM_PROF_SCOPE("input_mixin");
    if (channels == 4) {
        mix(sum, input, gains, 4, 1, ADD);
    } else {
        mix(sum, input, gains, 2, 1, ADD);
    }
}

void kernel_activation(float *values, size_t channels)
{
    NAM_PROF_SCOPE("activation");
    for (float *end = values + channels * DEMO_BLOCK_SIZE; values != end; values++) {
        /* A rational stand-in for tanh: within 0.03 of it, and exactly 1 at 3. */
        const float x = fminf(fmaxf(*values, -3.0f), 3.0f);
        const float square = x * x;
        *values = x * (27.0f + square) / fmaf(9.0f, square, 27.0f);
    }
}

void kernel_copies(float *sum, const float *in, size_t channels)
{
    NAM_PROF_SCOPE("copies");
    for (const float *end = in + channels * DEMO_BLOCK_SIZE; in != end; sum += 2, in += 2) {
        sum[0] += in[0];
        sum[1] += in[1];
    }
}

void kernel_layer1x1(float *sum, const float *in, const float *weights, size_t channels)
{
    NAM_PROF_SCOPE("layer1x1");
    if (channels == 4) {
        mix(sum, in, weights, 4, 4, ADD | BIASED);
    } else {
        mix(sum, in, weights, 2, 2, ADD | BIASED);
    }
}

void kernel_rechannel(float *out, const float *in, const float *weights, size_t channels)
{
    NAM_PROF_SCOPE("rechannel");
    if (channels == 4) {
        mix(out, in, weights, 4, 1, PLAIN);
    } else {
        mix(out, in, weights, 2, 4, PLAIN);
    }
}

void kernel_head1x1(float *out, const float *in, const float *weights, size_t channels)
{
    NAM_PROF_SCOPE("head1x1");
    if (channels == 4) {
        mix(out, in, weights, 2, 4, PLAIN);
    } else {
        mix(out, in, weights, 1, 2, BIASED);
    }
}
