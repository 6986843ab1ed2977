/* Private: the data that marks work on. */
#ifndef NAM_PROF_STATE_H
#define NAM_PROF_STATE_H

#include <stdint.h>

#if !defined(NAM_PROF_CLOCK_DESKTOP) && !(defined(__thumb2__) && __ARM_ARCH_PROFILE == 'M')
#error "nam-prof needs a Cortex-M3 or later. On a desktop, add -DNAM_PROF_CLOCK_DESKTOP."
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define NAM_PROF_INLINE_ __attribute__((always_inline, unused)) static inline

#ifdef NAM_PROF_CLOCK_DESKTOP
typedef uint64_t nam_prof_ticks_;
typedef uint64_t nam_prof_u64_;
#define NAM_PROF_PER_THREAD_ __thread
#else
typedef uint32_t nam_prof_ticks_;
/* LDRD needs no more, and 8 would pad every slot. */
typedef uint64_t nam_prof_u64_ __attribute__((aligned(4)));
#define NAM_PROF_PER_THREAD_
#endif

/* The assembly in marks_thumb.h depends on the order of the first three. */
typedef struct {
    const volatile uint32_t *counter;
    /* The innermost open scope's start, plus all time charged to others since. The clock minus
     * this is that scope's self time, whatever nested in it or interrupted it. */
    nam_prof_ticks_ charged;
    nam_prof_ticks_ lap_start;
    /* All ones while a timeline is recorded, so that no name compares above it. */
    uintptr_t recording;
    /* Which of their two banks slots and counters add to. The reader has the other. */
    uint32_t bank;
} nam_prof_marks_;

extern NAM_PROF_PER_THREAD_ nam_prof_marks_ nam_prof_marks_state_;

/* What slots, counters and gauges share. Each is a zeroed static that enrols on first use. */
typedef struct nam_prof_entry_ {
    const char *name; /* null until enrolled */
    struct nam_prof_entry_ *next;
    uint16_t id;
    uint16_t item;  /* 0, or one more than the index of NAM_PROF_SCOPE_AT */
    uint16_t early; /* calls before the first NAM_PROF_INIT */
    uint8_t overlapped;
} nam_prof_entry_;

typedef struct {
    nam_prof_u64_ calls, self, total;
} nam_prof_sums_;

/* One category at one site. The assembly depends on the order of these. */
typedef struct {
    uint32_t calls, self, total; /* since the last block began or ended */
    nam_prof_entry_ entry;
    uint32_t block_self[3]; /* in turn: the last block, and the worst of either bank */
    uint32_t record_self;   /* in the worst block of the run */
    nam_prof_sums_ banks[2];
} nam_prof_slot_;

typedef struct {
    nam_prof_entry_ entry;
    nam_prof_u64_ banks[2];
} nam_prof_counter_;

typedef struct {
    nam_prof_u64_ count, sum;
    int32_t min, max; /* since the last window */
    int32_t last;
} nam_prof_levels_;

typedef struct {
    nam_prof_levels_ levels;
    nam_prof_entry_ entry;
    const char *unit;
    int32_t lowest, highest; /* of the run */
} nam_prof_gauge_;

/* An open scope: when it began, and the `charged` of the scope around it. */
typedef struct {
    nam_prof_ticks_ start, outer;
} nam_prof_span_;

/* What closing a scope or a lap found. */
typedef struct {
    nam_prof_ticks_ total;
    uintptr_t name; /* the slot's, or 0 if it has yet to enrol */
} nam_prof_closed_;

#ifdef NAM_PROF_CLOCK_DESKTOP

nam_prof_ticks_ nam_prof_now_(void);

/* A desktop has no interrupts to mask; its threads share a lock inside the library. */
NAM_PROF_INLINE_ uint32_t nam_prof_mask_(void)
{
    return 0;
}

NAM_PROF_INLINE_ void nam_prof_unmask_(uint32_t primask)
{
    (void)primask;
}

#else

/* The barriers keep the compiler from moving work across the reading. */
NAM_PROF_INLINE_ nam_prof_ticks_ nam_prof_now_(void)
{
    uint32_t now;
    __asm__ volatile("ldr %0, [%1]" : "=r"(now) : "r"(nam_prof_marks_state_.counter) : "memory");
    return now;
}

NAM_PROF_INLINE_ uint32_t nam_prof_mask_(void)
{
    uint32_t primask;
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(primask) : : "memory");
    return primask;
}

NAM_PROF_INLINE_ void nam_prof_unmask_(uint32_t primask)
{
    __asm__ volatile("msr primask, %0" : : "r"(primask) : "memory");
}

#endif

#ifdef __cplusplus
}
#endif

#endif
