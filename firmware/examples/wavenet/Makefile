# Builds the example into the current folder:
#
#   make -f path/to/this/Makefile BOARD=stm32h7 DEFINES=-DDEMO_CONV=CONV_NAIVE

here := $(dir $(lastword $(MAKEFILE_LIST)))
firmware := $(here)../..

BOARD ?= mps2_an500
ELF ?= wavenet.elf
NAM_PROFILING ?= 1

ifeq ($(BOARD),mps2_an500)
NAM_PROF_CLOCK := qemu
else
# Nothing waits for a board to exit, and the host attaches when it likes.
DEMO_BLOCKS ?= 0
endif

include $(firmware)/nam_prof.mk

sources := $(wildcard $(here)*.c $(firmware)/boards/*.c $(firmware)/boards/$(BOARD)/*.c)

# Always rebuilt, since the flags may have changed.
.PHONY: $(ELF)
$(ELF):
	arm-none-eabi-gcc -mthumb -mcpu=cortex-m7 -mfloat-abi=hard -mfpu=fpv5-d16 -std=c99 -O2 -g \
	    -ffunction-sections -fdata-sections -I$(firmware)/boards -I$(firmware)/boards/$(BOARD) \
	    $(NAM_PROF_CFLAGS) $(DEMO_BLOCKS:%=-DDEMO_BLOCKS=%) $(DEFINES) \
	    $(sources) $(NAM_PROF_SOURCES) -nostartfiles --specs=nosys.specs -Wl,--gc-sections \
	    -L$(firmware)/../linker -T$(BOARD).ld -lm -o $@
