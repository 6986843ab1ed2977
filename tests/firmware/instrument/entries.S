/* Functions that begin in each way that moving their first instructions must cope with.
 * All take r0 and return r0. */
    .syntax unified
    .thumb

.macro function name
    .balign 4
    .global \name
    .type \name, %function
\name:
.endm

.macro end name
    .size \name, . - \name
.endm

    .text

function helper
    adds r0, #3
    lsls r0, #1
    bx lr
end helper

function starts_with_cbz
    cbz r0, 1f
    adds r0, #1
    bx lr
1:  movs r0, #42
    bx lr
end starts_with_cbz

function starts_with_condition
    cmp r0, #1
    beq 1f
    adds r0, #2
    bx lr
1:  movs r0, #43
    bx lr
end starts_with_condition

function starts_with_it
    cmp r0, #1
    itte eq
    addeq r0, #7
    lsleq r0, #2
    subne r0, #9
    bx lr
end starts_with_it

function starts_with_return
    cmp r0, #0
    it eq
    bxeq lr
    muls r0, r0
    bx lr
end starts_with_return

function starts_with_literals
    ldr r1, 1f
    ldr.w r2, 2f
    add r0, r1
    eors r0, r2
    bx lr
    .balign 4
1:  .word 0x12345678
2:  .word 0x0F0F1234
end starts_with_literals

function starts_with_pair
    ldrd r1, r2, 1f
    add r0, r1
    eors r0, r2
    bx lr
    .balign 4
1:  .word 0x01020304, 0x50607080
end starts_with_pair

function starts_with_double
    vldr d0, 1f
    vmov r1, r2, d0
    add r0, r1
    eors r0, r2
    bx lr
    .balign 4
1:  .word 0x11223344, 0x40556677
end starts_with_double

function starts_with_adr
    adr r1, 1f
    ldr r0, [r1, r0, lsl #2]
    bx lr
    .balign 4
1:  .word 11, 22, 33
end starts_with_adr

function starts_with_call
    push {r4, lr}
    bl helper
    adds r0, #1
    pop {r4, pc}
end starts_with_call

function starts_with_pointer_call
    push {r4, lr}
    blx r1
    adds r0, #1
    pop {r4, pc}
end starts_with_pointer_call

function starts_with_tail_call
    cmp r0, #1
    it ne
    bne.w loops_to_its_start
    bx lr
end starts_with_tail_call

/* These cannot move, so their callers and vtables are changed instead. */

function loops_to_its_start
    adds r0, #5
    cmp r0, #20
    blo loops_to_its_start
    bx lr
end loops_to_its_start

function loops_by_a_table
    movs r1, #0
1:  adds r1, #1
    ldr r2, =2f
    cmp r1, #3
    it hs
    addhs r2, #4
    ldr pc, [r2]
3:  add r0, r1
    bx lr
    .balign 4
2:  .word 1b + 1, 3b + 1
    .ltorg
end loops_by_a_table

function reads_pc
    mov r1, pc
    add r0, r1
    bx lr
end reads_pc

function two_bytes
    bx lr
end two_bytes

function narrow_caller
    adds r0, #1
    adds r0, #1
    b.n two_bytes
end narrow_caller

function reads_its_return_address
    mov r0, lr
    bx lr
end reads_its_return_address

/* Returns with each register that a call may change, and each flag, as it found them. */
function spares_everything
    nop
    nop
    nop
    bx lr
end spares_everything

/* Makes calls that can all be timed, and digests the results. */
function run_entries
    push {r4, r5, r6, lr}
    mov r4, r0
    movs r5, #0
.irp name, starts_with_cbz, starts_with_condition, starts_with_it, starts_with_return, \
    starts_with_literals, starts_with_pair, starts_with_double, starts_with_adr, \
    starts_with_call, starts_with_pointer_call, starts_with_tail_call, loops_to_its_start, \
    loops_by_a_table, reads_pc, two_bytes, in_ram
    mov r0, r4
    ldr r1, =helper
    bl \name
    eor r5, r0, r5, ror #27
.endr
    mov r0, r4
    ldr r1, =_ZTV5Fixed
    ldr r1, [r1]
    blx r1
    add r0, r5
    pop {r4, r5, r6, pc}
    .ltorg
end run_entries

function run_missed
    push {r4, lr}
    bl narrow_caller
    ldr r1, =two_bytes
    blx r1
    bl reads_its_return_address
    pop {r4, pc}
    .ltorg
end run_missed

    .section .rodata
    .balign 4
    .type _ZTV5Fixed, %object
_ZTV5Fixed:
    .word loops_to_its_start
end _ZTV5Fixed

/* Too far from the room for a branch, like code in ITCM. */
    .section .data.in_ram, "aw"
function in_ram
    adds r0, #1
    adds r0, #2
    adds r0, #3
    adds r0, #4
    adds r0, #5
    bx lr
end in_ram
