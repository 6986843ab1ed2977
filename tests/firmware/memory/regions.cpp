/* Something in each kind of section. It is linked and measured, never run. */
namespace pedal {
extern const char impulse[3000];
const char impulse[3000] = {1};
int presets[100] = {1};
char delay_line[5000];
__attribute__((section(".sdram_with_a_long_name"))) char looper[70000];

__attribute__((section(".itcm"))) int sample(int index)
{
    return impulse[index] + presets[index] + delay_line[index] + looper[index];
}
} // namespace pedal
