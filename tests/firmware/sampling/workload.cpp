/* Work that is the same on every call, in the forms that C++ firmware has: virtual methods,
 * templates, inlined functions, a lambda and the standard library. */
#include <algorithm>
#include <cstdint>

namespace dsp
{

constexpr int SIZE = 48;
float signal[SIZE + 16], result[SIZE];

__attribute__((always_inline)) inline float soft_clip(float x)
{
    return x / (1.0f + x * x);
}

template <int Taps> __attribute__((always_inline)) inline float dot(const float *x)
{
    float sum = 0;
    for (int tap = 0; tap < Taps; tap++) {
        sum = sum * 0.5f + x[tap];
    }
    return sum;
}

struct Stage {
    virtual void process() = 0;
};

/* All inlined, so that only DWARF can split it. */
template <int Channels> struct Fused : Stage {
    __attribute__((noinline)) void process() override
    {
        for (int channel = 0; channel < Channels; channel++) {
            for (int i = 0; i < SIZE; i++) {
                const float wide = dot<15>(&signal[i]);
                result[i] = soft_clip(wide + dot<6>(&signal[i]));
            }
        }
    }
};

struct Gain : Stage {
    __attribute__((noinline)) void process() override
    {
        /* GCC describes a local type's functions inside the type. */
        auto halve = [](float x) __attribute__((noinline))
        {
            return x * 0.5f + 1.0f;
        };
        for (int pass = 0; pass < 8; pass++) {
            std::transform(result, result + SIZE, signal, halve);
        }
    }
};

Fused<2> fused;
Gain gain;
Stage *volatile stages[] = {&fused, &gain};

} // namespace dsp

/* The linker throws this away, and leaves its DWARF at address 0, over code that is live. */
extern "C" void discarded()
{
#pragma GCC unroll 128
    for (int i = 0; i < 128; i++) {
        *const_cast<volatile float *>(dsp::result) = dsp::soft_clip(dsp::result[1] + float(i));
    }
}

/* One stage after the other, each for so many turns. */
extern "C" __attribute__((noinline, used)) void workload(uint32_t turns)
{
    for (dsp::Stage *stage : dsp::stages) {
        for (uint32_t turn = 0; turn < turns; turn++) {
            stage->process();
        }
    }
}
