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

int main()
{
    return 0;
}
