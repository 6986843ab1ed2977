/* The stand-in's definitions. A project builds every file in this folder, so these must compile
 * and link beside the drop-in's. */
#include "profiling.h"

#ifdef NAM_PROFILING

#include <cstdio>

#ifdef __arm__
#include "stm32h7xx.h"
#define NOW (DWT->CYCCNT)
#else
#define NOW 0
#endif

namespace nam
{
namespace profiling
{
int g_num_entries;
ProfilingEntry g_entries[MAX_PROFILING_TYPES];

void print_results()
{
    std::printf("stand-in: %u uses\n", static_cast<unsigned>(g_entries[0].accumulated_us));
}

void reset()
{
    g_entries[0] = ProfilingEntry();
}

uint32_t get_time_us()
{
    return NOW;
}

int register_type(const char *)
{
    return 0;
}
} // namespace profiling
} // namespace nam

#endif
