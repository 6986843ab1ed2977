/* Every kind of call, argument and result. */
#include <stdarg.h>

#include "harness.h"

namespace dsp
{

struct Quad {
    float a, b, c, d;
};

struct Large {
    uint32_t words[7];
};

APART uint32_t leaf(uint32_t x)
{
    uint32_t sum = x;
    for (uint32_t i = 0; i < (x & 15) + 3; i++) {
        sum = sum * 33 + i;
    }
    return sum;
}

APART uint32_t direct(uint32_t x)
{
    return leaf(x) ^ leaf(x >> 3);
}

APART uint32_t tail(uint32_t x)
{
    return direct(x * 7 + 1);
}

APART uint32_t on_the_stack(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e, uint64_t f,
                            Large g)
{
    return digest(digest(a + 3 * b + 5 * c + 7 * d + 11 * e, f), g);
}

APART uint64_t wide(uint64_t a, int64_t b)
{
    return a * 0x9E3779B97F4A7C15u + (uint64_t)(b >> 7);
}

/* One more than the registers hold. */
APART double reals(double a, float b, double c, double d, double e, double f, double g, double h,
                   float i, double j)
{
    return (((a - b) * c + d) / e - f * g) * h + i - j;
}

float spin(float x)
{
    return x * 0.9f - 0.2f;
}

float (*volatile spinner)(float) = spin;

APART Quad rotate(Quad q, float gain)
{
    return {spin(q.b) * gain, q.c - gain, q.d + q.a, q.a / gain};
}

APART Large fill(uint32_t x)
{
    Large large;
    for (uint32_t &word : large.words) {
        word = x = x * 5 + 1;
    }
    return large;
}

APART double sum_of(uint32_t count, ...)
{
    va_list values;
    va_start(values, count);
    double sum = 0;
    while (count--) {
        sum = sum * 0.75 + va_arg(values, double);
    }
    va_end(values);
    return sum;
}

APART uint32_t recurse(uint32_t depth, uint32_t x)
{
    return depth ? digest(recurse(depth - 1, x + 1), depth) : leaf(x);
}

APART float scale(float x)
{
    return x * 1.5f + 0.1f;
}

APART uint32_t scale(uint32_t x)
{
    return x * 77 + (x >> 9);
}

template <uint32_t Bits> struct Crusher {
    APART static uint32_t apply(uint32_t x)
    {
        return x ^ x >> Bits;
    }
};

struct Effect {
    virtual float process(float x) = 0;
};

struct Meter {
    virtual uint32_t level(uint32_t x) = 0;
};

struct Gain : Effect {
    float gain = 0.3f;
    APART float process(float x) override
    {
        return x * gain + 0.01f;
    }
};

/* With a second base, whose calls come through a thunk. */
struct Delay : Effect, Meter {
    float last = 0;
    APART float process(float x) override
    {
        last = last * 0.5f + x;
        return last;
    }
    APART uint32_t level(uint32_t x) override
    {
        return digest(x, last);
    }
};

__attribute__((always_inline)) inline uint32_t always_inlined(uint32_t x)
{
    return x * x + (x >> 11);
}

namespace
{
/* Inlined where it is called directly, and out of line for a pointer. GCC's DWARF gives a
 * function of an unnamed namespace no full name. */
inline uint32_t halve(uint32_t x)
{
    return (x >> 1) * 3 + (x >> 20);
}
} // namespace

} // namespace dsp

static dsp::Gain gain;
static dsp::Delay delay;
static dsp::Effect *volatile effects[] = {&gain, &delay};
static dsp::Meter *volatile meter = &delay;
static uint32_t (*volatile pointer)(uint32_t) = dsp::leaf;
static uint32_t (*volatile other_pointer)(uint32_t) = dsp::halve;

ENTRY uint32_t block(uint32_t seed)
{
    NAM_PROF_BLOCK();
    using namespace dsp;
    const float x = (float)(seed & 0xFFFF) / 999.0f + 1;
    const double y = x * 1.1;
    uint32_t sum = tail(seed) + always_inlined(seed);
    sum = digest(sum, pointer(sum) + other_pointer(sum) + halve(seed));
    const uint64_t big = wide((uint64_t)sum << 29 | seed, -(int64_t)sum * 4099);
    sum = on_the_stack(sum, seed, sum >> 1, seed >> 2, ~sum, big, fill(sum));
    sum = digest(sum, reals(y, x, y + 1, y + 2, y + 3, y + 4, y + 5, y + 6, x + 7, y + 8));
    sum = digest(sum, rotate({x, x + 1, x + 2, x + 3}, x * 3));
    sum = digest(sum, sum_of(3 + (seed & 1), y, y * 2, y * 3, y * 4));
    sum = digest(sum, recurse(seed % 5 + 2, sum));
    sum = digest(scale(sum), scale(spinner(x)));
    sum = Crusher<4>::apply(Crusher<8>::apply(sum));
    for (Effect *effect : effects) {
        sum = digest(sum, effect->process(x));
    }
    return meter->level(sum);
}

ENTRY uint32_t deep(uint32_t depth)
{
    return dsp::recurse(depth, 1) + 1;
}

static volatile uint32_t interrupt_result;

ENTRY void interrupt(uint32_t seed)
{
    interrupt_result = dsp::direct(seed) + 1;
}
