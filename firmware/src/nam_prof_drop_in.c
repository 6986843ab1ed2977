/* What firmware/compat/nam_profiling.h needs from inside the library. */
#include "nam_prof_core.h"

#ifdef NAM_PROFILING

#include "nam_prof/drop_in.h"

SMALL nam_prof_run_ nam_prof_this_run_(void)
{
    nam_prof_run_ run;
    nam_prof_lock_();
    run.number = nam_prof_core_.run;
    run.clock_hz = CLOCK_RATE(nam_prof_window_.clock_hz);
    run.in_block = nam_prof_core_.phase > BETWEEN_BLOCKS;
    nam_prof_unlock_();
    return run;
}

SMALL void nam_prof_start_counter_(void)
{
    (void)clock_start();
}

SMALL void nam_prof_name_slot_(nam_prof_slot_ *slot, const char *name)
{
    nam_prof_enrol_(slot, name);
    /* A lap in another file's static constructor may have enrolled it first. */
    nam_prof_lock_();
    slot->entry.name = name;
    nam_prof_unlock_();
}

SMALL void nam_prof_empty_slots_(void)
{
    if (nam_prof_core_.run) {
        nam_prof_lock_();
        nam_prof_keep_up_();
        nam_prof_unlock_();
    } else {
        nam_prof_fold_strays_();
    }
}

/* Between them, the two banks always hold the whole run. */
SMALL uint64_t nam_prof_total_(const nam_prof_slot_ *slot)
{
    nam_prof_lock_();
    const uint32_t primask = nam_prof_mask_();
    const uint64_t total = slot->banks[0].total + slot->banks[1].total + slot->total;
    nam_prof_unmask_(primask);
    nam_prof_unlock_();
    return total;
}

SMALL void nam_prof_forget_early_calls_(nam_prof_slot_ *slot)
{
    nam_prof_lock_();
    slot->entry.early = 0;
    if (!nam_prof_core_.run) {
        nam_prof_fold_strays_();
        slot->banks[0].calls = 0;
    }
    nam_prof_unlock_();
}

#endif
