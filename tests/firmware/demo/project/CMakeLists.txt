cmake_minimum_required(VERSION 3.16)
project(app C)

add_subdirectory("${SDK}" nam_prof)
add_executable(app app.c)
target_link_libraries(app PRIVATE nam_prof)

if(CMAKE_CROSSCOMPILING)
    # On the target alone, where a library that CMake compiled apart would miss them.
    set(cpu -mthumb -mcpu=cortex-m7 -mfloat-abi=hard -mfpu=fpv5-d16)
    file(GLOB board "${SDK}/boards/*.c" "${SDK}/boards/${BOARD}/*.c")
    target_sources(app PRIVATE ${board})
    target_include_directories(app PRIVATE "${SDK}/boards")
    target_compile_options(app PRIVATE ${cpu} -O2)
    target_link_options(app PRIVATE ${cpu} -nostartfiles --specs=nosys.specs -T${BOARD}.ld)
    target_link_directories(app PRIVATE "${SDK}/../linker")
endif()
