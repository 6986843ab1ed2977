/* Calls functions of known length, from the thread and from an interrupt, while a timer runs.
 * -DEXTRA=n makes each of them n turns, or 2n instructions, longer. */
#include <stdint.h>

#include "board.h"
#include "nam_prof.h"
#include "startup.h"

#ifndef EXTRA
#define EXTRA 0
#endif

#define ROUNDS 300
#define PERIOD_US 5
#define KEPT __attribute__((noipa))
#define NAKED __attribute__((naked, noinline))
#define UNUSED __attribute__((unused))
#define TEXT(x) #x
#define ADD_EXTRA(extra) "addw r0, r0, #" TEXT(extra) "\n"
#define SPIN ADD_EXTRA(EXTRA) "1: subs r0, #1\n bne 1b\n"
#define ICSR (*(volatile uint32_t *)0xE000ED04u)
#define ICSR_PENDSVSET (1u << 28)

static volatile uint32_t ticks, wrong;

/* 2 * turns + 2 instructions. */
NAKED void from_thread(UNUSED uint32_t turns)
{
    __asm__(SPIN "bx lr");
}

NAKED void from_interrupt(UNUSED uint32_t turns)
{
    __asm__(SPIN "bx lr");
}

/* 2 * turns + 4 instructions. Returns `echo`. */
NAKED uint32_t from_stack(UNUSED int a, UNUSED int b, UNUSED int c, UNUSED int d,
                          UNUSED uint32_t turns, UNUSED uint32_t echo)
{
    __asm__("ldr r0, [sp]\n" SPIN "ldr r0, [sp, #4]\n bx lr");
}

/* 23 instructions. The core itself is its caller. */
NAKED void PendSV_Handler(void)
{
    __asm__("movs r0, #10\n" SPIN "bx lr");
}

/* 2 * turns + 2 instructions, which start-up copies to RAM. */
__attribute__((section(".data.code,\"aw\" @"), long_call)) NAKED void in_ram(UNUSED uint32_t turns)
{
    __asm__(SPIN "bx lr");
}

NAKED void tiny(void)
{
    __asm__("bx lr");
}

/* 5 * depth + 2 instructions. */
NAKED void recursive(UNUSED uint32_t depth)
{
    __asm__("cbnz r0, 1f\n bx lr\n 1: push {r4, lr}\n subs r0, #1\n bl recursive\n pop {r4, pc}");
}

/* 4 instructions, or more if it can tell that interrupts were masked for it. */
NAKED void wary(void)
{
    __asm__("mrs r0, primask\n cpsie i\n cbz r0, 1f\n nop\n 1: bx lr");
}

KEPT void unmasks(void)
{
    __asm__ volatile("cpsie f");
}

void SVC_Handler(void)
{
}

KEPT void calls_supervisor(void)
{
    __asm__ volatile("svc #0");
}

KEPT void never_called(void)
{
    wrong = 1;
}

/* Called directly, where it is inlined, and through a pointer, where it is not. */
static inline __attribute__((always_inline)) void sometimes_inlined(void)
{
    ticks++;
}

static void (*volatile indirect)(void) = sometimes_inlined;

KEPT float marked(float x)
{
    NAM_PROF_BLOCK();
    for (int i = 0; i < 3; i++) {
        NAM_PROF_SCOPE("step");
        from_thread(10);
        x *= 2;
    }
    return x;
}

static void tick(void)
{
    ticks++;
    from_interrupt(50);
}

int main(void)
{
    board_init();
    NAM_PROF_INIT(board_clock_hz(), 0);
    board_start_audio(tick, PERIOD_US);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        wrong |= from_stack(1, 2, 3, 4, 2000 + round, round) != round;
        ICSR = ICSR_PENDSVSET;
        in_ram(700);
        tiny();
        sometimes_inlined();
        indirect();
        recursive(3);
        wary();
        unmasks();
        calls_supervisor();
        wrong |= marked(1) != 8;
        while (board_pump()) {
        }
    }
    if (wrong) {
        never_called();
    }
    NAM_PROF_FLUSH();
    while (board_pump()) {
    }
    return (int)wrong;
}
