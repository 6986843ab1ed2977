/* Private: the drop-in's clock, which needs no NAM_PROF_INIT. */
#ifndef NAM_PROF_NAM_PROFILING_CLOCK_H
#define NAM_PROF_NAM_PROFILING_CLOCK_H

#include "../include/nam_prof/drop_in.h"

#ifndef NAM_PROF_CLOCK_DESKTOP
/* CMSIS's name for the core's rate, under a name of our own so that no header's declaration
 * clashes with it. Its address is null in a program that has none. */
extern "C" uint32_t nam_prof_cmsis_clock_hz_ __asm__("SystemCoreClock") __attribute__((weak));
#endif

namespace nam_prof_compat_
{

/* One object for the whole program, as a C++17 inline variable would be. */
template <typename T> struct The {
    static T object;
};
template <typename T> T The<T>::object;

#ifdef NAM_PROF_CLOCK_DESKTOP

/* A desktop program that starts no run is given one, so that `capture --exec` hears from it. */
struct Clock {
    bool checked;
    uint8_t own_run;

    static uint32_t hz()
    {
        return nam_prof_this_run_().clock_hz;
    }

    static uint64_t ticks()
    {
        return nam_prof_now_();
    }

    void before_laps()
    {
        if (NAM_PROF_RARELY_(!__atomic_load_n(&checked, __ATOMIC_RELAXED)) &&
            !__atomic_exchange_n(&checked, true, __ATOMIC_RELAXED)) {
            reset();
        }
    }

    static void after_lap(const nam_prof_slot_ *)
    {
    }

    /* A run of our own starts again, so that the report leaves out what print_results does. */
    void reset()
    {
        const nam_prof_run_ run = nam_prof_this_run_();
        if (run.number == __atomic_load_n(&own_run, __ATOMIC_RELAXED) && !run.in_block) {
            NAM_PROF_INIT(0, 0);
            __atomic_store_n(&own_run, nam_prof_this_run_().number, __ATOMIC_RELAXED);
        }
        __atomic_store_n(&checked, true, __ATOMIC_RELAXED);
    }
};

#else

/* Widens the counter to 64 bits, and keeps the slots from overflowing where nothing else does. */
struct Clock {
    uint64_t widened;

    /* Looked up at each use: at start-up the core is still on its slow clock. */
    static uint32_t hz()
    {
        const uint32_t declared = nam_prof_this_run_().clock_hz;
        return declared || !&nam_prof_cmsis_clock_hz_ ? declared : nam_prof_cmsis_clock_hz_;
    }

    __attribute__((noinline, cold)) uint64_t ticks()
    {
        nam_prof_empty_slots_();
        const uint32_t primask = nam_prof_mask_();
        const uint64_t now = widened += nam_prof_now_() - static_cast<uint32_t>(widened);
        nam_prof_unmask_(primask);
        return now;
    }

    static void before_laps()
    {
    }

    /* Catches up after a sixteenth of a wrap, or sooner if the slot fills faster than that. */
    __attribute__((always_inline)) void after_lap(const nam_prof_slot_ *overlapping)
    {
        const uint32_t behind = nam_prof_marks_state_.lap_start - static_cast<uint32_t>(widened);
        if (NAM_PROF_RARELY_((behind | (overlapping ? overlapping->total : 0)) >> 28)) {
            ticks();
        }
    }

    static void reset()
    {
        nam_prof_start_counter_();
    }
};

#endif

/* QEMU's counter ticks 16 times for every 5 instructions. */
inline uint64_t cycles(uint64_t ticks)
{
#ifdef NAM_PROF_CLOCK_QEMU
    return (ticks * 5 + 8) / 16;
#else
    return ticks;
#endif
}

/* 0 if the rate is unknown. */
inline uint64_t microseconds(uint64_t ticks)
{
    const uint64_t count = cycles(ticks), hz = Clock::hz();
    return hz ? count / hz * 1000000 + count % hz * 1000000 / hz : 0;
}

} // namespace nam_prof_compat_

#endif
