#ifndef NAM_PROF_H
#define NAM_PROF_H
#include <stddef.h>
#define NAM_PROF_MAX_FRAME 256
#endif
