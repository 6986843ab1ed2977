/* What a vendor's start-up code defines. */
#include <cstdint>

extern "C" {
uint32_t SystemCoreClock = 64000000;
}
