# For GNU Make. It adds no rules.
#
# Set before including:  NAM_PROFILING   1 turns the marks on
#                        NAM_PROF_CLOCK  dwt (the default), qemu or desktop
# Use afterwards:        NAM_PROF_CFLAGS, NAM_PROF_SOURCES

nam_prof_space := $(subst ,, )

# Make splits MAKEFILE_LIST at spaces, so take words from its end until they name a file.
nam_prof_exists = $(wildcard $(subst $(nam_prof_space),\$(nam_prof_space),$1))
nam_prof_all_but_last = $(wordlist 2,$(words $1),x $1)
nam_prof_grow = $(if $(call nam_prof_exists,$2),$2,$(if $1,$(call nam_prof_grow,$(call \
    nam_prof_all_but_last,$1),$(strip $(lastword $1) $2))))
nam_prof_dir := $(subst nam_prof.mk,,$(call nam_prof_grow,$(MAKEFILE_LIST),))

# No rule of yours could name a source with a space in its path, so those are built from a copy.
ifneq ($(word 2,$(nam_prof_dir)),)
nam_prof_copy := $(or $(BUILD_DIR),build)/nam_prof_sdk/
$(shell rm -rf "$(nam_prof_copy)" && mkdir -p "$(nam_prof_copy)" && \
    cp -pR $(foreach folder,include src ports,"$(nam_prof_dir)$(folder)") "$(nam_prof_copy)")
nam_prof_dir := $(nam_prof_copy)
endif

NAM_PROF_CLOCK ?= dwt
NAM_PROF_CFLAGS := -I$(nam_prof_dir)include
NAM_PROF_SOURCES := $(sort $(wildcard $(nam_prof_dir)src/*.c))

ifeq ($(NAM_PROF_SOURCES),)
$(error nam_prof.mk cannot find the library. Copy its whole folder into your project)
endif

ifeq ($(strip $(NAM_PROF_CLOCK)),dwt)
NAM_PROF_SOURCES += $(sort $(wildcard $(nam_prof_dir)ports/*.c))
else ifeq ($(strip $(NAM_PROF_CLOCK)),qemu)
NAM_PROF_CFLAGS += -DNAM_PROF_CLOCK_QEMU
else ifeq ($(strip $(NAM_PROF_CLOCK)),desktop)
NAM_PROF_CFLAGS += -DNAM_PROF_CLOCK_DESKTOP -pthread
else
$(error NAM_PROF_CLOCK is '$(NAM_PROF_CLOCK)'. Set it to dwt, qemu or desktop)
endif

ifneq ($(filter-out 0 OFF off no false,$(NAM_PROFILING)),)
NAM_PROF_CFLAGS += -DNAM_PROFILING
endif
