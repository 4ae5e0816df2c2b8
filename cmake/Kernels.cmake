# Builds .cu files for both back ends, and finds the operation families.

# Makes the object libraries NAME_emu and NAME_cuda from .cu files, and lists them in `result`.
function(kp_add_kernel_objects result name options)
    set(sources ${ARGN})
    # A file's language is a property of the folder that uses it, so the emulator's build has its own.
    add_subdirectory(${PROJECT_SOURCE_DIR}/cmake/emu ${CMAKE_CURRENT_BINARY_DIR}/emu/${name})
    set(targets ${name}_emu)
    if(KP_HAVE_CUDA)
        add_library(${name}_cuda OBJECT ${sources})
        target_link_libraries(${name}_cuda PRIVATE ${options})
        list(APPEND targets ${name}_cuda)
    endif()
    set(${result} ${targets} PARENT_SCOPE)
endfunction()

# Each folder in kernels/ is a family. Makes kp_FAMILY_host (descriptions and references),
# kp_FAMILY_emu and kp_FAMILY_cuda (variants), and lists them all in `result`.
function(kp_add_families result)
    set(families ${KP_FAMILIES})
    if(NOT families)
        file(GLOB families CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/kernels kernels/*)
    endif()
    set(all)
    foreach(family IN LISTS families)
        file(GLOB host CONFIGURE_DEPENDS kernels/${family}/*.c reference/${family}/*.c)
        if(NOT host AND KP_FAMILIES)
            message(FATAL_ERROR "KP_FAMILIES names ${family}, which is no family: see kernels/")
        elseif(NOT host)
            continue() # headers alone
        endif()
        file(GLOB_RECURSE variants CONFIGURE_DEPENDS variants/${family}/*.cu)
        add_library(kp_${family}_host OBJECT ${host})
        target_link_libraries(kp_${family}_host PRIVATE kp_strict OpenMP::OpenMP_C)
        kp_add_kernel_objects(objects kp_${family} kp_strict ${variants})
        list(APPEND all kp_${family}_host ${objects})
    endforeach()
    set(${result} ${all} PARENT_SCOPE)
endfunction()

# Builds NAME.so, a plugin with variants for every back end, from the .cu file at an absolute path.
function(kp_add_plugin name file)
    kp_add_kernel_objects(objects plugin_${name} kp_options ${file})
    add_library(plugin_${name} MODULE)
    target_link_libraries(plugin_${name} PRIVATE kp_options ${objects}
                          $<$<BOOL:${KP_HAVE_CUDA}>:CUDA::cudart_static>)
    set_target_properties(plugin_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
endfunction()
