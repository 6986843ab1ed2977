/* The same as C++. */
#include "every_macro.c" /* NOLINT(bugprone-suspicious-include) */
