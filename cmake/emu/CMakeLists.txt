# The emulator's build of `sources`, for kp_add_kernel_objects.
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
add_library(${name}_emu OBJECT ${sources})
target_link_libraries(${name}_emu PRIVATE ${options})
