# What the ptx back end needs beside its sources, which kp_harness has already.

kp_find_library(zstd libzstd-dev zstd zstd.h)
kp_find_library(lz4 liblz4-dev lz4 lz4.h)
target_link_libraries(kp_harness PRIVATE kp::zstd kp::lz4)

# It poses as the newest GPU, up to sm_90, whose PTX the built-in variants hold.
set(sm)
foreach(architecture IN LISTS CMAKE_CUDA_ARCHITECTURES)
    if(architecture MATCHES "^([0-9]+)a?(-virtual)?$" AND CMAKE_MATCH_1 LESS_EQUAL 90
       AND (NOT sm OR CMAKE_MATCH_1 GREATER sm))
        set(sm ${CMAKE_MATCH_1})
    endif()
endforeach()
if(NOT sm)
    set(sm 90)
endif()
set_property(SOURCE backend/ptx/ptx.c APPEND PROPERTY COMPILE_DEFINITIONS KP_PTX_SM=${sm})

# The stand-in for the CUDA runtime is compiled with each plugin, so the program carries its text.
file(GLOB standin CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/standin/*.c)
set(parts ${CMAKE_CURRENT_LIST_DIR}/standin/host.h ${CMAKE_CURRENT_LIST_DIR}/standin/standin.h ${standin})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${parts})
set(whole "")
foreach(part IN LISTS parts)
    file(READ ${part} text)
    string(REGEX REPLACE "#include \"[^\n]*" "" text "${text}")
    string(APPEND whole "${text}")
endforeach()
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/standin.c CONTENT "@whole@" @ONLY)
kp_embed(kp_harness ${CMAKE_CURRENT_BINARY_DIR}/standin.c)

# The built-in variants, as nvcc built them for the program, linked to the stand-in instead.
if(KP_HAVE_CUDA)
    set(objects ${kp_families})
    list(FILTER objects EXCLUDE REGEX "_emu$")
    list(TRANSFORM objects REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
    add_library(kp_ptx_variants MODULE ${standin} ${objects})
    target_include_directories(kp_ptx_variants SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(kp_ptx_variants PRIVATE kp_strict OpenMP::OpenMP_C)
    target_link_options(kp_ptx_variants PRIVATE LINKER:--no-undefined)
    set_target_properties(kp_ptx_variants PROPERTIES PREFIX "" OUTPUT_NAME ptx_variants
                          LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kernproof)
    add_dependencies(kernproof kp_ptx_variants)
    install(TARGETS kp_ptx_variants LIBRARY DESTINATION lib/kernproof)
endif()
