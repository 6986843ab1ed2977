/* Runs the example's network on a square wave, and prints the bytes of its output in hex. */
#include "../../../firmware/examples/wavenet/wavenet.h"
#include "board.h"

/* Longer than the network's memory of 4,092 samples, so that every history moves several times. */
#define SAMPLES 4800

int main(void)
{
    board_init();
    wavenet_init();
    for (int start = 0; start < SAMPLES; start += DEMO_BLOCK_SIZE) {
        float input[DEMO_BLOCK_SIZE], output[DEMO_BLOCK_SIZE];
        for (int i = 0; i < DEMO_BLOCK_SIZE; i++) {
            input[i] = (start + i) % 301 < 100 ? 4.0f : -0.25f;
        }
        wavenet_process(input, output);
        const unsigned char *bytes = (const unsigned char *)output;
        for (unsigned i = 0; i < sizeof output; i++) {
            const char *digits = "0123456789abcdef";
            const char text[] = {digits[bytes[i] >> 4], digits[bytes[i] & 15], '\0'};
            board_print(text);
        }
    }
    return 0;
}
