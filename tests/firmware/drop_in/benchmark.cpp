/* A program that knows nothing of nam-prof, for a desktop or a target. */
#include <cstdio>

#include "NAM/network.h"
#include "NAM/profiling.h"

int main()
{
    uint32_t sum = 0;
    for (int warm_up = 0; warm_up < 5; warm_up++) {
        sum += nam::process(8);
    }
    nam::profiling::reset();
    for (int block = 0; block < 20; block++) {
        sum += nam::process(8);
    }
    std::printf("checksum %lu\n", static_cast<unsigned long>(sum));
    nam::profiling::print_results();
    return std::fflush(stdout);
}
