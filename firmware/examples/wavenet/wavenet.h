/* A WaveNet in the shape of Neural Amp Modeler's "nano": 7 layers of 4 channels, then 13 of 2,
 * with kernel 3 and dilations up to 512. Its weights are generated, so it models no real amp. */
#ifndef WAVENET_H
#define WAVENET_H

/* Samples in a block. */
#ifndef DEMO_BLOCK_SIZE
#define DEMO_BLOCK_SIZE 48
#endif

/* Call it once, before the first block. */
void wavenet_init(void);

void wavenet_process(const float input[DEMO_BLOCK_SIZE], float output[DEMO_BLOCK_SIZE]);

#endif
