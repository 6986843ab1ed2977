/* Stands in for the header that the drop-in replaces: the same names, and a profiler that only
 * tallies its uses. A tally that shows up in a test means that the replacement failed. */
#pragma once

#ifdef NAM_PROFILING

#include <cstdint>

#define NAM_PROFILE_START() uint32_t _prof_start = 0
#define NAM_PROFILE_ADD(type) nam::profiling::tally(type, _prof_start)
#define NAM_PROFILE_ADD_NORESTART(type) nam::profiling::tally(type, _prof_start)
#define NAM_PROFILE_RESTART() _prof_start = 0

namespace nam
{
namespace profiling
{
constexpr int MAX_PROFILING_TYPES = 1;
struct ProfilingEntry {
    const char *name;
    uint32_t accumulated_us;
};
extern ProfilingEntry g_entries[];
extern int g_num_entries;

inline void tally(int type, uint32_t)
{
    g_entries[type].accumulated_us++;
}

void print_results();
void reset();
uint32_t get_time_us();
int register_type(const char *);
} // namespace profiling
} // namespace nam

#else

#define NAM_PROFILE_START()
#define NAM_PROFILE_ADD(type)
#define NAM_PROFILE_ADD_NORESTART(type)
#define NAM_PROFILE_RESTART()

namespace nam
{
namespace profiling
{
inline void print_results()
{
}
inline void reset()
{
}
} // namespace profiling
} // namespace nam

#endif
