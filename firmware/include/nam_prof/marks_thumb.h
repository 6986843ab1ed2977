/* Private: the steps of marks_portable.h in Thumb-2. Compilers do not use LDM and STM here, and
 * they move other work in between the mask and the unmask. */
#ifndef NAM_PROF_MARKS_THUMB_H
#define NAM_PROF_MARKS_THUMB_H

#include "state.h"

#define NAM_PROF_MASK_ASM_ "mrs %[primask], primask\n\tcpsid i\n\t"
#define NAM_PROF_UNMASK_ASM_ "msr primask, %[primask]"

/* Adds to the slot, and picks up its name in r3 on the way. */
#define NAM_PROF_CHARGE_ASM_       \
    "ldm %[slot], {r0-r3}\n\t"     \
    "adds r0, r0, #1\n\t"          \
    "add r1, r1, %[self]\n\t"      \
    "add r2, r2, %[total]\n\t"     \
    "stm %[slot], {r0-r2}\n\t"

NAM_PROF_INLINE_ nam_prof_span_ nam_prof_open_(nam_prof_marks_ *state)
{
    nam_prof_span_ span;
    uint32_t primask;
    __asm__ volatile(NAM_PROF_MASK_ASM_
                     "ldrd %[start], %[outer], [%[state]]\n\t"
                     "ldr %[start], [%[start]]\n\t"
                     "str %[start], [%[state], #4]\n\t" NAM_PROF_UNMASK_ASM_
                     : [start] "=&r"(span.start), [outer] "=&r"(span.outer), [primask] "=&r"(primask)
                     : [state] "r"(state)
                     : "memory");
    return span;
}

NAM_PROF_INLINE_ nam_prof_closed_ nam_prof_close_(nam_prof_marks_ *state, nam_prof_slot_ *slot,
                                                  nam_prof_span_ span)
{
    nam_prof_closed_ closed;
    uint32_t primask, self;
    register uintptr_t name __asm__("r3");
    __asm__ volatile(NAM_PROF_MASK_ASM_
                     "ldrd r0, r1, [%[state]]\n\t"
                     "ldr r0, [r0]\n\t"
                     "sub %[total], r0, %[start]\n\t"
                     "add %[self], %[outer], %[total]\n\t"
                     "str %[self], [%[state], #4]\n\t"
                     "sub %[self], r0, r1\n\t" NAM_PROF_CHARGE_ASM_ NAM_PROF_UNMASK_ASM_
                     : [total] "=&r"(closed.total), [self] "=&r"(self), [primask] "=&r"(primask),
                       "=&r"(name)
#ifdef NAM_PROF_TIMELINE
                     /* A timeline still needs the span afterwards. */
                     : [start] "r"(span.start), [outer] "r"(span.outer),
#else
                     : [start] "0"(span.start), [outer] "1"(span.outer),
#endif
                       [state] "r"(state), [slot] "r"(slot)
                     : "r0", "r1", "r2", "cc", "memory");
    closed.name = name;
    return closed;
}

NAM_PROF_INLINE_ nam_prof_closed_ nam_prof_close_lap_(nam_prof_marks_ *state, nam_prof_slot_ *slot)
{
    nam_prof_closed_ closed;
    uint32_t primask, self;
    register uintptr_t name __asm__("r3");
    __asm__ volatile(NAM_PROF_MASK_ASM_
                     "ldm %[state], {r0-r2}\n\t"
                     "ldr r0, [r0]\n\t"
                     "strd r0, r0, [%[state], #4]\n\t"
                     "sub %[self], r0, r1\n\t"
                     "sub %[total], r0, r2\n\t" NAM_PROF_CHARGE_ASM_ NAM_PROF_UNMASK_ASM_
                     : [total] "=&r"(closed.total), [self] "=&r"(self), [primask] "=&r"(primask),
                       "=&r"(name)
                     : [state] "r"(state), [slot] "r"(slot)
                     : "r0", "r1", "r2", "cc", "memory");
    closed.name = name;
    return closed;
}

NAM_PROF_INLINE_ void nam_prof_note_level_(nam_prof_levels_ *levels, int32_t value)
{
    uint32_t primask;
    register int32_t last __asm__("r6") = value;
    __asm__ volatile(NAM_PROF_MASK_ASM_
                     "ldm %[levels], {r0-r5}\n\t"
                     "adds r0, r0, #1\n\t"
                     "adc r1, r1, #0\n\t"
                     "adds r2, r2, r6\n\t"
                     "adc r3, r3, r6, asr #31\n\t"
                     "cmp r6, r4\n\t"
                     "it lt\n\t"
                     "movlt r4, r6\n\t"
                     "cmp r6, r5\n\t"
                     "it gt\n\t"
                     "movgt r5, r6\n\t"
                     "stm %[levels], {r0-r6}\n\t" NAM_PROF_UNMASK_ASM_
                     : [primask] "=&r"(primask)
                     : [levels] "r"(levels), "r"(last)
                     : "r0", "r1", "r2", "r3", "r4", "r5", "cc", "memory");
}

#endif
