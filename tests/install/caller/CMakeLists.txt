# A user's project. With -DURL=... it fetches kernproof, and otherwise it finds an installed one.
cmake_minimum_required(VERSION 3.22)
project(caller C)

if(URL)
    include(FetchContent)
    FetchContent_Declare(kernproof GIT_REPOSITORY ${URL} GIT_TAG main)
    FetchContent_MakeAvailable(kernproof)
else()
    find_package(kernproof 0.1 REQUIRED)
endif()

add_executable(caller caller.c)
target_link_libraries(caller PRIVATE kernproof::kernproof)

enable_testing()
kernproof_add_gate(rowsum PLUGIN rowsum.cu BACKEND emu)
