/* The start-up code that our boards share. A board supplies the vector table. */
#ifndef NAM_PROF_STARTUP_H
#define NAM_PROF_STARTUP_H

extern char board_stack_top[];

void Reset_Handler(void);
void Default_Handler(void);

/* Weak: define one to handle that exception. */
void HardFault_Handler(void);
void SVC_Handler(void);
void PendSV_Handler(void);
void SysTick_Handler(void);

/* The first 16 entries of a vector table (Armv7-M ARM, B1.5.2). */
#define BOARD_CORE_VECTORS                                                                        \
    (board_handler)(uintptr_t)board_stack_top, Reset_Handler, Default_Handler, HardFault_Handler, \
        Default_Handler, Default_Handler, Default_Handler, 0, 0, 0, 0, SVC_Handler,               \
        Default_Handler, 0, PendSV_Handler, SysTick_Handler

#endif
