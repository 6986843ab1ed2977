#include "templates.h"

void other_file()
{
    NAM_PROF_SCOPE("in both files");
    shared_inline();
    Stack<1>::run();
    Stack<2>::run();
}
