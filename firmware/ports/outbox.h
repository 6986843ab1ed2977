/* Holds stream bytes while a link takes them a few at a time. Private to this folder. */
#ifndef NAM_PROF_PORTS_OUTBOX_H
#define NAM_PROF_PORTS_OUTBOX_H

#include "nam_prof.h"

#define OUTBOX_BYTES 64

typedef struct {
    const uint8_t *next, *end;
    uint8_t bytes[OUTBOX_BYTES];
} outbox;

/* Whether there is something to send. An empty box fetches more. */
static inline int outbox_fill(outbox *box)
{
    if (box->next == box->end) {
        box->next = box->bytes;
        box->end = box->bytes + nam_prof_read(box->bytes, sizeof box->bytes);
    }
    return box->next != box->end;
}

#endif
