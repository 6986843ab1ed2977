/* Runs the workload under the demo's sampler. The linker's --defsym=scenario=N says how. */
#include "board.h"
#include "mps2_an500.h"
#include "nam_prof.h"

enum {
    PLAIN = 1,
    LONG_BLOCKS,
    IN_STEP,
    AUDIO_ON_TOP,
    OVERLOADED_ON_TOP,
    PROCESS_STACK,
    TWO_RUNS,
    NEVER_FIRES
};

#define SAMPLE_PERIOD_US (1000000u / DEMO_SAMPLE_HZ)

extern char scenario[];
void workload(uint32_t turns);
void demo_extra_init(void);

static volatile uint32_t blocks, last_block = 1000, turns = 1;

__attribute__((noinline)) void audio_callback(void)
{
    NAM_PROF_BLOCK();
    workload(turns);
    blocks++;
}

static void drain(void)
{
    while (board_pump()) {
    }
}

static void run_blocks(uint32_t count)
{
    for (; count; count--) {
        audio_callback();
        drain();
    }
}

static void audio_interrupt(void)
{
    audio_callback();
    if (blocks == last_block) {
        board_stop_audio();
    }
}

static void run_from_timer(uint32_t period_us, uint8_t priority)
{
    board_start_audio(audio_interrupt, period_us);
    NVIC_IPR[TIMER0_IRQ] = priority;
    while (blocks < last_block) {
        board_pump();
    }
}

__attribute__((noreturn)) static void finish(void)
{
    NVIC_ICER = 1u << TIMER1_IRQ;
    NAM_PROF_FLUSH();
    drain();
    board_exit(0);
}

static void thread(void)
{
    run_blocks(1000);
    finish();
}

static void start_on_process_stack(void (*entry)(void))
{
    static uint64_t stack[256];
    __asm__ volatile("msr psp, %0\n\tmrs r0, control\n\torr r0, #2\n\tmsr control, r0\n\tisb\n\t"
                     "blx %1"
                     :
                     : "r"(stack + 256), "r"(entry)
                     : "r0", "memory");
}

int main(void)
{
    board_init();
    NAM_PROF_INIT(board_clock_hz(), 0);
    demo_extra_init();
    switch ((uintptr_t)scenario) {
    case LONG_BLOCKS:
        turns = 40;
        run_blocks(60);
        break;
    case IN_STEP:
        run_from_timer(8 * SAMPLE_PERIOD_US, 0x80);
        break;
    case AUDIO_ON_TOP:
        last_block = 200;
        run_from_timer(16 * SAMPLE_PERIOD_US, 0);
        break;
    case OVERLOADED_ON_TOP:
        last_block = 200;
        NVIC_IPR[TIMER1_IRQ] = 0xC0;
        run_from_timer(1, 0);
        break;
    case PROCESS_STACK:
        start_on_process_stack(thread);
        break;
    case TWO_RUNS:
        turns = 200;
        run_blocks(1);
        audio_callback(); /* whose samples are still waiting */
        NAM_PROF_INIT(board_clock_hz(), 0);
        turns = 1;
        run_blocks(4);
        break;
    case NEVER_FIRES:
        NVIC_ICER = 1u << TIMER1_IRQ;
        NAM_PROF_INIT(board_clock_hz(), 0);
        run_blocks(20);
        break;
    default:
        run_blocks(2000);
    }
    finish();
}
