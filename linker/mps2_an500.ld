/* QEMU's mps2-an500. Its first RAM stands in for flash. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 4M
}

INCLUDE sections.ld
