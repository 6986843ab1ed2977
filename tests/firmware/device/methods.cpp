// C++ functions to call from outside. Link without --gc-sections.
namespace dsp
{
struct Gain {
    float factor;
    static const int voices = 2;
    float apply(const float &sample, int times) const;
};

float Gain::apply(const float &sample, int times) const
{
    return factor * sample * static_cast<float>(times);
}
} // namespace dsp

enum class Mode : unsigned char { off, on };

int pick(Mode mode, int value)
{
    return mode == Mode::on ? value : -value;
}

int twice(int value)
{
    return 2 * value;
}

float twice(float value)
{
    return 2 * value;
}

// Small enough for a register, but its destructor makes it travel by address.
struct Owner {
    int value;
    ~Owner()
    {
        *static_cast<volatile int *>(&value) = 0;
    }
};

Owner doubled(Owner owner) // NOLINT(performance-unnecessary-value-param)
{
    return Owner{2 * owner.value};
}

int main()
{
    return 0;
}
