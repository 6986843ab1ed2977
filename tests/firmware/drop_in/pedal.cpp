/* Firmware that marks its own callback and sends the stream, around the unchanged network. */
#include <cstdio>

#include "NAM/network.h"
#include "NAM/profiling.h"
#include "board.h"
#include "nam_prof.h"

extern "C" __attribute__((noinline, used)) void audio_callback(int frames)
{
    NAM_PROF_BLOCK();
    nam::process(frames);
}

extern "C" __attribute__((used)) int _write(int, const char *text, int size)
{
    for (int i = 0; i < size; i++) {
        const char letter[] = {text[i], 0};
        board_print(letter);
    }
    return size;
}

int main()
{
    board_init();
    nam::process(nam::MOST_FRAMES); /* as loading a model does */
    NAM_PROF_INIT(1000000, 0);      /* slow, so that the table has digits to compare */
    nam::profiling::reset();
    for (int block = 0; block < 100; block++) {
        audio_callback(nam::MOST_FRAMES);
        board_pump();
    }
    NAM_PROF_FLUSH();
    while (board_pump()) {
    }
    nam::profiling::print_results();
    return std::fflush(stdout);
}
