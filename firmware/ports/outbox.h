/* Holds a frame while a link takes it a few bytes at a time. Private to this folder. */
#ifndef NAM_PROF_PORTS_OUTBOX_H
#define NAM_PROF_PORTS_OUTBOX_H

#include "nam_prof.h"

typedef struct {
    const uint8_t *next, *end;
    uint8_t frame[NAM_PROF_MAX_FRAME];
} outbox;

/* Whether there is something to send. An empty box fetches the next frame. */
static inline int outbox_fill(outbox *box)
{
    if (box->next == box->end) {
        box->next = box->frame;
        box->end = box->frame + nam_prof_read(box->frame, sizeof box->frame);
    }
    return box->next != box->end;
}

#endif
