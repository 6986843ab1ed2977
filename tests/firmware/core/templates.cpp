#include "templates.h"

#include "board.h"

int main()
{
    board_init();
    NAM_PROF_INIT(board_clock_hz(), 0);
    const auto lambda = [](auto turns) {
        NAM_PROF_LAP_START();
        loop(turns);
        NAM_PROF_LAP("lambda");
    };
    for (int block = 0; block < 10; block++) {
        NAM_PROF_BLOCK();
        NAM_PROF_SCOPE("in both files");
        shared_inline();
        Stack<2>::run();
        lambda(1000);
        lambda(1000u);
        other_file();
    }
    NAM_PROF_FLUSH();
    while (board_pump()) {
    }
}
