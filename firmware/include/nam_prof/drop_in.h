/* Private: what firmware/compat/nam_profiling.h needs from inside the library. */
#ifndef NAM_PROF_DROP_IN_H
#define NAM_PROF_DROP_IN_H

#include "state.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    uint32_t clock_hz; /* 0 if nobody has declared it */
    uint8_t number;    /* 0 before NAM_PROF_INIT */
    uint8_t in_block;
} nam_prof_run_;

nam_prof_run_ nam_prof_this_run_(void);
void nam_prof_start_counter_(void);

/* Enrols a slot ahead of its laps, which then need not fetch its name. */
void nam_prof_name_slot_(nam_prof_slot_ *slot, const char *name);

/* Moves the slots' 32-bit sums into their 64-bit ones, as a block or a read would. */
void nam_prof_empty_slots_(void);

/* The slot's total time in this run. */
uint64_t nam_prof_total_(const nam_prof_slot_ *slot);

/* Keeps the report from warning of this slot's calls before NAM_PROF_INIT. */
void nam_prof_forget_early_calls_(nam_prof_slot_ *slot);

#ifdef __cplusplus
}
#endif

#endif
