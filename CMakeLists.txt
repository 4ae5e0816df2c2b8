cmake_minimum_required(VERSION 3.22)
project(kernproof VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Tells whether a GPU kernel is right, and how near the hardware's limit it runs")

option(KP_CUDA "Build the cuda back end, if the CUDA Toolkit is found" ON)
option(KP_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(KP_WERROR "Treat warnings in the source as errors" OFF)
option(KP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
set(KP_FAMILIES "" CACHE STRING "The operation families to build, such as sh;tokens. Empty: all")
set(KP_ENCODINGS_JSON "" CACHE FILEPATH "Answers printed by tiny-cuda-nn, for tests that skip without them")
set(KP_CP2K_TASKS "" CACHE PATH "A folder of CP2K's sample .task files, for a test that skips without it")

include(cmake/Compilers.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Forwarding.cmake)
include(cmake/Kernels.cmake)

kp_add_families(kp_families)
add_subdirectory(core)
add_subdirectory(harness)
add_subdirectory(library)
include(cmake/Install.cmake)

if(KP_TESTS)
    enable_testing()
    add_subdirectory(examples)
    add_subdirectory(tests)
endif()
