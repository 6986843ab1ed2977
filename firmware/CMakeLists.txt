# add_subdirectory(this-folder nam_prof)
# target_link_libraries(your-firmware PRIVATE nam_prof)
cmake_minimum_required(VERSION 3.16)

get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
if(NOT "C" IN_LIST languages)
    message(FATAL_ERROR "nam_prof is written in C. Add C to the languages of your project().")
endif()

option(NAM_PROFILING "Turn the nam-prof marks on" OFF)

if(NOT DEFINED NAM_PROF_CLOCK)
    if(CMAKE_CROSSCOMPILING OR CMAKE_C_COMPILER MATCHES "arm-none-eabi")
        set(default_clock dwt)
    else()
        set(default_clock desktop)
    endif()
    set(NAM_PROF_CLOCK ${default_clock} CACHE STRING "What nam-prof counts: dwt, qemu or desktop")
endif()

# An interface library is compiled as a part of the target that links it. So it gets that
# target's -mcpu and float ABI, and its NAM_PROF_ options, wherever the project sets them.
add_library(nam_prof INTERFACE)
target_include_directories(nam_prof INTERFACE "${CMAKE_CURRENT_LIST_DIR}/include")
if(NAM_PROFILING)
    target_compile_definitions(nam_prof INTERFACE NAM_PROFILING)
endif()

file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/src/*.c")
target_sources(nam_prof INTERFACE ${sources})

if(NAM_PROF_CLOCK STREQUAL "dwt")
    file(GLOB transports CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/ports/*.c")
    target_sources(nam_prof INTERFACE ${transports})
elseif(NAM_PROF_CLOCK STREQUAL "qemu")
    target_compile_definitions(nam_prof INTERFACE NAM_PROF_CLOCK_QEMU)
elseif(NAM_PROF_CLOCK STREQUAL "desktop")
    target_compile_definitions(nam_prof INTERFACE NAM_PROF_CLOCK_DESKTOP)
    target_compile_options(nam_prof INTERFACE -pthread)
    target_link_options(nam_prof INTERFACE -pthread)
else()
    message(FATAL_ERROR "NAM_PROF_CLOCK is '${NAM_PROF_CLOCK}'. Set it to dwt, qemu or desktop.")
endif()
