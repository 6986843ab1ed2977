#include "wavenet.h"

#include <stdint.h>
#include <string.h>

#include "kernels.h"
#include "nam_prof.h"

#define ARRAYS 2
#define LAYERS 20
#define HEAD_SCALE 0.02f

/* What wavenet_init hands out. Of the histories: channels x dilation, and channels, summed over
 * the layers. */
#define WEIGHTS 841
#define HISTORY_FLOATS (2 * (TAPS - 1) * 4346 + (size_t)54 * DEMO_BLOCK_SIZE)

typedef struct {
    size_t inputs, channels, head_outputs, head_biases, first_layer, end_layer;
} array_shape;

static const array_shape shapes[ARRAYS] = {{1, 4, 2, 0, 0, 7}, {4, 2, 1, 1, 7, LAYERS}};

static struct {
    const float *rechannel, *head1x1;
} arrays[ARRAYS];

static struct {
    const float *conv1d, *input_mixin, *layer1x1;
    size_t dilation;
    history past;
} layers[LAYERS];

/* Draws the next weights, evenly from -0.5 to 0.5. They come in the order of a .nam file. */
static const float *draw_weights(size_t count)
{
    static float weights[WEIGHTS];
    static size_t drawn;
    static uint32_t state = 1;
    float *first = weights + drawn;
    for (size_t i = 0; i < count; i++) {
        state = state * 1664525u + 1013904223u;
        first[i] = (float)(state >> 16) / 65536.0f - 0.5f;
    }
    drawn += count;
    return first;
}

static history new_history(size_t channels, size_t dilation)
{
    static float floats[HISTORY_FLOATS];
    static size_t used;
    const size_t lookback = (TAPS - 1) * dilation * channels;
    float *start = floats + used;
    used += 2 * lookback + channels * DEMO_BLOCK_SIZE;
    return (history){start, start + lookback, floats + used, lookback};
}

void wavenet_init(void)
{
    for (size_t a = 0; a < ARRAYS; a++) {
        const array_shape *shape = &shapes[a];
        const size_t channels = shape->channels;
        arrays[a].rechannel = draw_weights(channels * shape->inputs);
        for (size_t i = shape->first_layer; i < shape->end_layer; i++) {
            layers[i].conv1d = draw_weights(channels * channels * TAPS + channels);
            layers[i].input_mixin = draw_weights(channels);
            layers[i].layer1x1 = draw_weights(channels * channels + channels);
            layers[i].dilation = (size_t)1 << i % 10; /* 1 to 512, twice over */
            layers[i].past = new_history(channels, layers[i].dilation);
        }
        arrays[a].head1x1 = draw_weights(shape->head_outputs * channels + shape->head_biases);
    }
}

static void run_layer(size_t i, size_t channels, const float *input, float *residual, float *head)
{
    NAM_PROF_SCOPE_AT("layer", i, LAYERS);
    float values[MAX_CHANNELS * DEMO_BLOCK_SIZE];
    const float *block = kernel_ringbuf(&layers[i].past, residual, channels);
    kernel_conv1d(values, block, layers[i].conv1d, channels, layers[i].dilation);
    kernel_input_mixin(values, input, layers[i].input_mixin, channels);
    kernel_activation(values, channels);
    kernel_copies(head, values, channels);
    kernel_layer1x1(residual, values, layers[i].layer1x1, channels);
}

void wavenet_process(const float input[DEMO_BLOCK_SIZE], float output[DEMO_BLOCK_SIZE])
{
    /* Each array starts from the residual and the head of the one before. */
    static float residuals[ARRAYS][MAX_CHANNELS * DEMO_BLOCK_SIZE];
    static float heads[ARRAYS + 1][MAX_CHANNELS * DEMO_BLOCK_SIZE];
    memset(heads[0], 0, sizeof heads[0]);
    for (size_t a = 0; a < ARRAYS; a++) {
        const array_shape *shape = &shapes[a];
        const size_t channels = shape->channels;
        kernel_rechannel(residuals[a], a ? residuals[a - 1] : input, arrays[a].rechannel, channels);
        for (size_t i = shape->first_layer; i < shape->end_layer; i++) {
            run_layer(i, channels, input, residuals[a], heads[a]);
        }
        kernel_head1x1(heads[a + 1], heads[a], arrays[a].head1x1, channels);
        NAM_PROF_COUNT("multiply-adds",
                       DEMO_BLOCK_SIZE * channels *
                           (shape->inputs + shape->head_outputs +
                            (shape->end_layer - shape->first_layer) * ((TAPS + 1) * channels + 1)));
    }
    for (size_t frame = 0; frame < DEMO_BLOCK_SIZE; frame++) {
        output[frame] = HEAD_SCALE * heads[ARRAYS][frame];
    }
}
