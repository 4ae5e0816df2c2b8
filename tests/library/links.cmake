# What the library's tests link beyond the harness.
target_link_libraries(library.dispatch PRIVATE kp_dispatch)
target_link_options(library.dispatch PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
target_link_libraries(library.dlpack PRIVATE kp_dispatch)
target_link_libraries(library.calls PRIVATE kernproof::picks)

if(KP_HAVE_CUDA)
    add_executable(library_on_gpu library/on_gpu.c)
    target_link_libraries(library_on_gpu PRIVATE kernproof::kernproof kp_options CUDA::cudart_static)
    set_target_properties(library_on_gpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
