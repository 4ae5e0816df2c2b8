# libkernproof reuses the program's objects: the descriptions, without the references, and both
# builds of the variants. Of the harness, the linker takes only the emulator and the version.

set(descriptions)
set(variants)
foreach(target IN LISTS kp_families)
    if(target MATCHES "_host$")
        list(APPEND descriptions "$<FILTER:$<TARGET_OBJECTS:${target}>,INCLUDE,_host.dir/(./)?kernels/>")
    else()
        list(APPEND variants $<TARGET_OBJECTS:${target}>)
    endif()
endforeach()

add_executable(kp_generate generate.c operations.c ${descriptions})
target_compile_definitions(kp_generate PRIVATE KP_NO_TYPED_FUNCTIONS)
target_link_libraries(kp_generate PRIVATE kp_strict kp_core OpenMP::OpenMP_C)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${generated}/kernproof)
add_custom_command(OUTPUT ${generated}/kernproof/functions.h DEPENDS kp_generate VERBATIM
                   COMMAND kp_generate ${generated}/kernproof/functions.h)
add_custom_target(kp_functions DEPENDS ${generated}/kernproof/functions.h)

# kp_dispatch serves whatever descriptors it is linked with, so tests can bring their own.
add_library(kp_dispatch OBJECT arguments.c calls.c choose.c cpu.c derived.c dl_check.c dlpack.c
            failure.c operations.c sources.c table.c $<IF:$<BOOL:${KP_HAVE_CUDA}>,gpu.c,no_gpu.c>)
target_compile_definitions(kp_dispatch PUBLIC KP_NO_TYPED_FUNCTIONS)
target_link_libraries(kp_dispatch PRIVATE kp_strict
                      PUBLIC kp_harness $<$<BOOL:${KP_HAVE_CUDA}>:CUDA::cudart_static>)

function(kp_add_shared_library target name)
    add_library(${target} SHARED ${ARGN})
    set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    target_link_options(${target} PRIVATE LINKER:--as-needed "LINKER:--version-script=${exports}"
                        $<$<NOT:$<BOOL:${KP_SANITIZE}>>:LINKER:--no-undefined>)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} VERSION ${PROJECT_VERSION}
                          SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN
                          LINK_DEPENDS ${exports})
    add_dependencies(${target} kp_functions)
endfunction()

kp_add_shared_library(kp_library kernproof ${descriptions} ${variants})
target_link_libraries(kp_library PRIVATE kp_dispatch)
set_target_properties(kp_library PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(kp_library INTERFACE $<INSTALL_INTERFACE:include>
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR};${generated};${KP_FORWARDING_FOLDER}>")

kp_add_shared_library(kp_picks kernproof_picks load.c)
target_compile_definitions(kp_picks PRIVATE KP_NO_TYPED_FUNCTIONS)
target_link_libraries(kp_picks PUBLIC kp_library PRIVATE kp_strict kp_harness)

if(KP_TESTS)
    foreach(name overhead regret)
        add_executable(library_${name} benchmarks/${name}.c ${descriptions} ${variants})
        target_link_libraries(library_${name} PRIVATE kp_dispatch kp_strict)
        set_target_properties(library_${name} PROPERTIES LINKER_LANGUAGE CXX
                              RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    endforeach()
    target_compile_definitions(library_overhead PRIVATE $<$<BOOL:${KP_HAVE_CUDA}>:KP_HAVE_CUDA>)
endif()
