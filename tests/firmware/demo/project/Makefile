# Objects are named and found as in the Makefiles of libDaisy and CubeMX.
include $(SDK)/nam_prof.mk

C_SOURCES = app.c $(NAM_PROF_SOURCES)
OBJECTS = $(addprefix build/,$(notdir $(C_SOURCES:.c=.o)))
vpath %.c $(sort $(dir $(C_SOURCES)))

build/app: $(OBJECTS)
	$(CC) $(NAM_PROF_CFLAGS) $^ -o $@

build/%.o: %.c | build
	$(CC) -c $(NAM_PROF_CFLAGS) $< -o $@

build:
	mkdir -p $@
