# kernproof._native: the harness, the library and the operations, as one extension module for Python 3.10 on.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(kp_python MODULE ${sources} ../library/load.c)
target_include_directories(kp_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_compile_definitions(kp_python PRIVATE Py_LIMITED_API=0x030A0000)
target_link_libraries(kp_python PRIVATE kp_strict kp_dispatch ${kp_families})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/native/exports.map)
target_link_options(kp_python PRIVATE "LINKER:--version-script=${exports}")

# In the build tree, PYTHONPATH=BUILD/python gives the package as it stands in the source.
set(package ${CMAKE_CURRENT_BINARY_DIR}/kernproof)
set_target_properties(kp_python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package} LINKER_LANGUAGE CXX LINK_DEPENDS ${exports})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/kernproof kernproof/*.py)
foreach(name IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/kernproof/${name} ${package}/${name} SYMBOLIC)
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/interpreter ${Python_EXECUTABLE})

# Only for a wheel: see pyproject.toml. The package is its own prefix, so .cu plugins work too.
install(TARGETS kp_python LIBRARY DESTINATION kernproof COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY ../include/kernproof ../kernels ../variants ${KP_FORWARDING_FOLDER}/
        DESTINATION kernproof/include COMPONENT python EXCLUDE_FROM_ALL
        FILES_MATCHING PATTERN *.h PATTERN *.cuh PATTERN *.cu)
