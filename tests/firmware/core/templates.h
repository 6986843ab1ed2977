/* Marks in code that several files each compile. */
#include "nam_prof.h"

inline void loop(uint32_t turns)
{
    __asm__ volatile("1: subs %0, #1\n\tbne 1b" : "+r"(turns) : : "cc", "memory");
}

inline void shared_inline()
{
    NAM_PROF_SCOPE("inline");
    loop(1000);
}

template <int Layers> struct Stack {
    static void run()
    {
        NAM_PROF_LAP_START();
        for (int i = 0; i < Layers; i++) {
            NAM_PROF_SCOPE_AT("layer", i, Layers);
            loop(1000);
        }
        NAM_PROF_LAP("template");
    }
};

void other_file();
