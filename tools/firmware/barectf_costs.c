/* The sixteen scopes of costs.c, traced by barectf. Its tracer needs the caller to mask. */
#include <stdint.h>

#define SUBJECT __attribute__((noinline, used))

__attribute__((weak, noinline)) void work(void)
{
    __asm__ volatile("" ::: "memory");
}

#ifdef TRACED
#include "barectf.h"

static struct barectf_default_ctx context;
static uint8_t packet[1024];

static uint32_t cycles(void *unused)
{
    (void)unused;
    return *(volatile uint32_t *)0xE0001004u;
}

static int is_full(void *unused)
{
    (void)unused;
    return 0;
}

static void open_packet(void *unused)
{
    (void)unused;
    barectf_default_open_packet(&context);
}

static void close_packet(void *unused)
{
    (void)unused;
    barectf_default_close_packet(&context);
}

SUBJECT void start(void)
{
    const struct barectf_platform_callbacks callbacks = {cycles, is_full, open_packet,
                                                         close_packet};
    barectf_init(&context, packet, sizeof packet, callbacks, 0);
    open_packet(0);
}

#define EVENT(kind, id)                                                              \
    {                                                                                \
        uint32_t primask;                                                            \
        __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(primask) : : "memory"); \
        barectf_trace_##kind(&context, id);                                          \
        __asm__ volatile("msr primask, %0" : : "r"(primask) : "memory");             \
    }
#else
#define EVENT(kind, id)
#endif

#define SCOPED(id)           \
    EVENT(begin, id) work(); \
    EVENT(end, id)
#define FOUR_SCOPES(id) SCOPED(id) SCOPED((id) + 1) SCOPED((id) + 2) SCOPED((id) + 3)

SUBJECT void sixteen_scopes(void)
{
    FOUR_SCOPES(0) FOUR_SCOPES(4) FOUR_SCOPES(8) FOUR_SCOPES(12) __asm__ volatile("" ::: "memory");
}

int main(void)
{
    return 0;
}
