/* Lets a test on Unicorn start a run and end it. */
#include "harness.h"

ENTRY void start()
{
    NAM_PROF_INIT(480000000, 0);
}

ENTRY void flush()
{
    NAM_PROF_FLUSH();
}

int main()
{
    return 0;
}
