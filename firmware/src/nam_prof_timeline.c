/* Timelines: every mark of one block in each window, as far as the link has room. */
#include "nam_prof_core.h"

#if defined(NAM_PROFILING) && HAS_TIMELINES

/* The block side moves it from FREE to KEPT, and the reader from there back to FREE. */
enum { FREE, RECORDING, KEPT, DATED, SENDING };

static struct {
    volatile uint8_t step;
    uint8_t bank;
    uint32_t origin, cost, sent;
    wire_timeline head;
    wire_mark marks[NAM_PROF_TIMELINE];
} timeline;

void nam_prof_timeline_restart_(void)
{
    timeline.step = FREE;
}

void nam_prof_timeline_begin_(void)
{
    if (timeline.step <= RECORDING) {
        timeline.step = RECORDING;
        timeline.head.marks = timeline.head.cut = 0;
        timeline.cost = 0;
        BARRIER();
        nam_prof_marks_state_.recording = UINTPTR_MAX;
    }
}

/* The time that recording took within a mark that began at `start`. */
static uint32_t cost_since(uint32_t start, uint32_t before)
{
    uint32_t cost = 0;
    while (before && (int32_t)(timeline.marks[--before].end - start) >= 0) {
        cost += timeline.marks[before].cost;
    }
    return cost;
}

/* Times itself, from the mark's own clock reading on, and has that charged to nobody. That
 * takes out a little more than recording added, so it never makes a block look worse. */
void nam_prof_record_(nam_prof_slot_ *slot, nam_prof_ticks_ start, nam_prof_ticks_ total,
                      nam_prof_ticks_ outer_self)
{
    nam_prof_marks_ *const state = &nam_prof_marks_state_;
    wire_mark spare, *mark = &spare;
    uint32_t primask = nam_prof_mask_();
    const uint32_t index = timeline.head.marks;
    const uintptr_t recording = state->recording;
    if (recording) {
        timeline.head.marks = index + 1;
    }
    nam_prof_unmask_(primask);
    if (!recording) {
        return;
    }
    if (index < NAM_PROF_TIMELINE) {
        mark = &timeline.marks[index];
    } else {
        state->recording = 0;
        timeline.head.cut = 1;
    }
    mark->cost = 0;
    mark->id = slot->entry.id;
    mark->start = (uint32_t)start;
    mark->end = (uint32_t)(start + total);
    const uint32_t inner = cost_since(mark->start, mark == &spare ? NAM_PROF_TIMELINE : index);

    primask = nam_prof_mask_();
    const uint32_t nested = slot->total - slot->self;
    slot->total -= inner < nested ? inner : nested;
    nam_prof_unmask_(primask);

    primask = nam_prof_mask_();
    const nam_prof_ticks_ charged = nam_prof_now_() - outer_self;
    const uint32_t cost = (uint32_t)(charged - state->charged);
    state->charged = charged;
    timeline.cost += cost;
    nam_prof_unmask_(primask);
    mark->cost = cost;
}

uint32_t nam_prof_timeline_stop_(void)
{
    nam_prof_marks_state_.recording = 0;
    BARRIER();
    return timeline.step == RECORDING ? timeline.cost : 0;
}

void nam_prof_timeline_keep_(const tally *open, uint32_t duration)
{
    if (timeline.step == RECORDING) {
        const core_state *const core = &nam_prof_core_;
        timeline.head.serial++;
        timeline.head.block_index = open->blocks;
        timeline.head.start = open->elapsed + (core->block_start - core->last_tick);
        timeline.head.duration = duration;
        timeline.origin = (uint32_t)core->block_start;
        timeline.bank = (uint8_t)OPEN_BANK;
        BARRIER();
        timeline.step = KEPT;
    }
}

/* A block knows only its place in its window. Called before that joins the run's sums. */
void nam_prof_timeline_date_(uint32_t closed_bank)
{
    if (timeline.step == KEPT && timeline.bank == closed_bank) {
        timeline.head.block_index += nam_prof_window_.blocks;
        timeline.head.start += nam_prof_window_.elapsed;
        timeline.step = DATED;
    }
}

void nam_prof_timeline_frame_(wire_frame *frame)
{
    if (timeline.step == DATED) {
        if (timeline.head.marks > NAM_PROF_TIMELINE) {
            timeline.head.marks = NAM_PROF_TIMELINE;
        }
        wire_timeline *const row = nam_prof_add_row_(frame, WIRE_TIMELINE, sizeof *row);
        *row = timeline.head;
        timeline.sent = 0;
        timeline.step = SENDING;
    } else if (timeline.step == SENDING) {
        for (; timeline.sent < timeline.head.marks; timeline.sent++) {
            wire_mark *const row = nam_prof_add_row_(frame, WIRE_MARK, sizeof *row);
            if (!row) {
                return;
            }
            *row = timeline.marks[timeline.sent];
            row->serial = timeline.head.serial;
            row->start -= timeline.origin;
            row->end -= timeline.origin;
        }
        BARRIER();
        timeline.step = FREE;
    }
}

#endif
