/* Runs on this computer, before each instruction that Unicorn executes for the simulated chip.
 * The same hook in Python would be fifty times slower. */
#include <stdint.h>
#include <string.h>

#define BREAKPOINTS 8
#define MEMORIES 4
#define WFI 0xBF30u

typedef struct {
    uint64_t start, size;
    const uint8_t *bytes;
} memory;

/* Mirrored by Steps in support/simulated_core.py. */
typedef struct {
    uint64_t executed, limit;
    uint64_t it_start, it_end;
    uint64_t breakpoints[BREAKPOINTS];
    memory memories[MEMORIES];
    int (*stop)(void *engine);
} steps;

static uint16_t halfword(const steps *state, uint64_t address)
{
    uint16_t value = 0;
    for (const memory *m = state->memories; m < state->memories + MEMORIES; m++) {
        if (address - m->start < m->size) {
            memcpy(&value, m->bytes + (address - m->start), sizeof value);
            break;
        }
    }
    return value;
}

void step_hook(void *engine, uint64_t address, uint32_t size, steps *state)
{
    /* Unicorn neither stops inside an IT block nor reports what it skips there, so the whole
     * block is counted at its start. */
    if (address > state->it_start && address < state->it_end) {
        return;
    }
    const uint16_t opcode = halfword(state, address);
    int stop = state->executed >= state->limit || opcode == WFI;
    for (int i = 0; i < BREAKPOINTS; i++) {
        stop |= state->breakpoints[i] == (address | 1u);
    }
    if (stop) {
        state->stop(engine);
        return;
    }
    state->executed++;
    state->it_start = address;
    state->it_end = address + size;
    if ((opcode & 0xFF00u) == 0xBF00u) {
        for (unsigned mask = opcode & 0xFu; mask; mask = (mask << 1) & 0xFu) {
            state->it_end += halfword(state, state->it_end) >= 0xE800u ? 4u : 2u;
            state->executed++;
        }
    }
}
