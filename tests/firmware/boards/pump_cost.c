/* Counts what the library and the board's pump spend on sending windows of 16 categories. */
#include "board.h"
#include "nam_prof.h"

#define DWT_CYCCNT (*(volatile uint32_t *)0xE0001004u)
#define CATEGORIES 16
#define WINDOWS 10

volatile uint32_t pump_cycles;

int main(void)
{
    board_init();
    NAM_PROF_INIT(board_clock_hz(), 1000000);
    for (int window = 0; window < WINDOWS; window++) {
        {
            NAM_PROF_BLOCK();
            for (int i = 0; i < CATEGORIES; i++) {
                NAM_PROF_SCOPE_AT("layer", i, CATEGORIES);
            }
        }
        NAM_PROF_FLUSH();
        const uint32_t start = DWT_CYCCNT;
        while (board_pump()) {
        }
        pump_cycles += DWT_CYCCNT - start;
    }
    return 0;
}
