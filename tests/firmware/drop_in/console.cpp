/* Keeps what printf writes where a test can read it. */
#include <cstring>

char printed[4096];

extern "C" __attribute__((used)) int _write(int, const char *text, int size)
{
    std::strncat(printed, text, size);
    return size;
}
