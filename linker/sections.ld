/* The layout that our boards share, given regions FLASH and RAM. Link with -L on this folder.
 * Nothing here is for the library, which works with any linker script. */
ENTRY(Reset_Handler)

SECTIONS
{
    .vectors : { KEEP(*(.vectors)) } > FLASH
    .text : { *(.text .text.*) KEEP(*(.init)) KEEP(*(.fini)) } > FLASH
    .rodata : { *(.rodata .rodata.*) } > FLASH
    .ARM.extab : { *(.ARM.extab* .gcc_except_table*) } > FLASH
    .ARM.exidx : {
        __exidx_start = .;
        *(.ARM.exidx*)
        __exidx_end = .;
    } > FLASH
    .init_array : ALIGN(4) {
        board_init_array_start = .;
        KEEP(*(SORT(.init_array.*)))
        KEEP(*(.init_array))
        board_init_array_end = .;
    } > FLASH

    .data : ALIGN(8) {
        board_data_start = .;
        *(.data .data.*)
        . = ALIGN(4);
        board_data_end = .;
    } > RAM AT > FLASH
    board_data_load = LOADADDR(.data);

    .bss (NOLOAD) : ALIGN(8) {
        board_bss_start = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(8);
        board_bss_end = .;
    } > RAM

    board_stack_top = ORIGIN(RAM) + LENGTH(RAM);
    board_stack_bottom = board_stack_top - 32K;
    board_heap_start = board_bss_end;
    board_heap_end = board_stack_bottom;
    PROVIDE(end = board_bss_end);
    ASSERT(board_heap_start <= board_heap_end, "no room left for the stack")
}
