/* A small network that knows nothing of nam-prof. */
#pragma once

#include <cstdint>

namespace nam
{
constexpr int LAYERS = 3, MOST_FRAMES = 96;

/* Returns a checksum of the output. */
uint32_t process(int frames);
} // namespace nam
