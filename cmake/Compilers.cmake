# Languages, warnings and sanitizers.

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
foreach(language C CXX CUDA)
    set(CMAKE_${language}_VISIBILITY_PRESET hidden)
endforeach()
set(CMAKE_C_FLAGS_RELEASE "-O2")
# C++ is the emulator's build of the kernels, which is never timed: it need only compile quickly.
set(CMAKE_CXX_FLAGS_RELEASE "-O1")

include(${CMAKE_CURRENT_LIST_DIR}/Toolkit.cmake)

# kp_options: what every target of the project is built with.
add_library(kp_options INTERFACE)
target_include_directories(kp_options INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_compile_definitions(kp_options INTERFACE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
set(relative_paths -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
target_compile_options(kp_options INTERFACE
    # Generated inputs and references must not depend on whether the CPU has FMA.
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-ffp-contract=off;${relative_paths}>"
    # Kernels read memory through vector types, as CUDA allows.
    "$<$<COMPILE_LANGUAGE:CXX>:-fno-strict-aliasing;-fno-exceptions;-Wno-unknown-pragmas>"
    "$<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;--expt-relaxed-constexpr;-Xcompiler=${relative_paths}>")
target_link_libraries(kp_options INTERFACE m)

# kp_strict: the further warnings that the source, but not the tests, is held to.
add_library(kp_strict INTERFACE)
target_link_libraries(kp_strict INTERFACE kp_options)
target_compile_options(kp_strict INTERFACE
    "$<$<COMPILE_LANGUAGE:C>:-Wpedantic;-Wconversion;-Wshadow;-Wstrict-prototypes;-Wvla>"
    "$<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes;-Wdouble-promotion;-Wformat=2;-Wundef>"
    "$<$<COMPILE_LANGUAGE:CXX>:-Wshadow;-Wfloat-conversion;-Wundef>")
if(KP_WERROR)
    target_compile_options(kp_strict INTERFACE
        $<$<COMPILE_LANGUAGE:C,CXX>:-Werror> $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()

if(KP_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    # clang counts `null + 0`, the end of an empty array, as a pointer overflow. GCC checks the rest.
    if(CMAKE_C_COMPILER_ID STREQUAL Clang)
        list(APPEND sanitizers -fno-sanitize=pointer-overflow)
    endif()
    target_compile_options(kp_options INTERFACE
        "$<$<COMPILE_LANGUAGE:C,CXX>:${sanitizers};-g1;-fno-omit-frame-pointer>")
    target_link_options(kp_options INTERFACE ${sanitizers})
endif()
