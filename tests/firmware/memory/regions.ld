/* An STM32H7-like layout, with code copied to ITCM and a region that nothing uses. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 128K
    ITCM (rwx) : ORIGIN = 0x00000000, LENGTH = 64K
    DTCM (rw) : ORIGIN = 0x20000000, LENGTH = 128K
    BACKUP_SRAM_WITH_A_LONG_NAME (rw) : ORIGIN = 0x38800000, LENGTH = 4K
    SDRAM (rw) : ORIGIN = 0xC0000000, LENGTH = 64M
}

SECTIONS
{
    .text : { *(.text*) *(.rodata*) } > FLASH
    .itcm : { *(.itcm) } > ITCM AT > FLASH
    .data : ALIGN(64) { *(.data*) } > DTCM AT > FLASH
    .bss (NOLOAD) : ALIGN(256) { *(.bss*) } > DTCM
    .sdram_with_a_long_name (NOLOAD) : { *(.sdram_with_a_long_name) } > SDRAM
}
