# The libraries that the harness needs. scripts/run installs them.

find_package(OpenMP REQUIRED COMPONENTS C)
# CMake learns the libraries from the compiler's output, and cannot if a space is in its path.
if(NOT OpenMP_C_LIBRARIES)
    target_link_options(OpenMP::OpenMP_C INTERFACE ${OpenMP_C_FLAGS})
endif()

# Defines the imported target `name` from a library and, if one is named, its header.
function(kp_find_library name package library)
    find_library(KP_${name}_LIBRARY ${library})
    if(ARGC GREATER 3)
        find_path(KP_${name}_INCLUDE ${ARGV3})
    endif()
    if(NOT KP_${name}_LIBRARY OR (ARGC GREATER 3 AND NOT KP_${name}_INCLUDE))
        message(FATAL_ERROR "${name} is missing: run scripts/test, or install ${package}")
    endif()
    add_library(kp::${name} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(kp::${name} PROPERTIES IMPORTED_LOCATION ${KP_${name}_LIBRARY}
                          INTERFACE_INCLUDE_DIRECTORIES "${KP_${name}_INCLUDE}")
endfunction()

kp_find_library(cjson libcjson-dev cjson cjson/cJSON.h)
kp_find_library(minizip libminizip-dev libminizip.a minizip/unzip.h)
kp_find_library(zlib zlib1g-dev z zlib.h)
kp_find_library(boost_context libboost-context-dev libboost_context.a)
