/* Calls that end other than by returning. */
#include <setjmp.h>

#include "harness.h"

static uint32_t trail;
static jmp_buf escape;

struct Guard {
    uint32_t id;
    ~Guard()
    {
        trail = trail * 31 + id;
    }
};

namespace risky
{

APART uint32_t check(uint32_t x)
{
    if (x & 1) {
        throw x * 3;
    }
    return x + 5;
}

APART uint32_t guarded(uint32_t x)
{
    const Guard guard{x};
    return check(x) * 2;
}

APART uint32_t pass_on(uint32_t x)
{
    return guarded(x + 2);
}

APART uint32_t rethrow(uint32_t x)
{
    try {
        return pass_on(x) + 1;
    } catch (...) {
        trail += 1000;
        throw;
    }
}

APART uint32_t jump(uint32_t x)
{
    if (x & 1) {
        longjmp(escape, 7);
    }
    return x;
}

} // namespace risky

/* `kept` lives across the throw in the registers that a callee saves. */
ENTRY uint32_t catching(uint32_t x)
{
    NAM_PROF_BLOCK();
    const uint32_t kept[] = {digest(1, x), digest(trail, x), digest(x, trail)};
    uint32_t result;
    try {
        result = risky::rethrow(x);
    } catch (uint32_t thrown) {
        result = thrown + 100;
    }
    return digest(digest(digest(digest(result, kept[0]), kept[1]), kept[2]), trail);
}

ENTRY uint32_t jumping(uint32_t x)
{
    NAM_PROF_BLOCK();
    if (setjmp(escape)) {
        return 99;
    }
    return risky::jump(x);
}
