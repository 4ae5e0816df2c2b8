# What the program and the library share: descriptors, and the argument structs that they describe.
add_library(kp_core STATIC error.c params.c registry.c validate.c)
target_link_libraries(kp_core PRIVATE kp_strict)
