# The examples that are programs. The others are plugins, which kernproof builds as it loads them.

if(TARGET kp_splat_host)
    kp_find_library(png libpng-dev png png.h)
    file(GLOB sources CONFIGURE_DEPENDS fit_image/*.c)
    add_executable(fit_image ${sources})
    target_link_libraries(fit_image PRIVATE kp_strict kp_harness kp::png kernproof::kernproof)
    set_target_properties(fit_image PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
