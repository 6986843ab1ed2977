/* An STM32H743 or H750: the 128 KiB of flash that both have, and their AXI SRAM. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 128K
    RAM (rwx) : ORIGIN = 0x24000000, LENGTH = 512K
}

INCLUDE sections.ld
