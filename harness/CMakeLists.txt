# kp_harness is everything but main, so that tests can link it. It knows no operation.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$|/backend/cuda/|/standin/")
add_library(kp_harness STATIC ${sources})
target_link_libraries(kp_harness PRIVATE kp_strict kp::boost_context kp::minizip kp::zlib ${CMAKE_DL_LIBS}
                                 PUBLIC kp_options kp_core kp::cjson OpenMP::OpenMP_C)

include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
kp_embed(kp_harness ../plots/frame.gp ../plots/chart.gp ../plots/map.gp report/page.css
         ../examples/rowsum/rowsum.cu)

set(compilers "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")
if(KP_HAVE_CUDA)
    set(compilers "nvcc ${CMAKE_CUDA_COMPILER_VERSION}, ${compilers}")
    file(GLOB cuda_host CONFIGURE_DEPENDS backend/cuda/*.c)
    list(FILTER cuda_host EXCLUDE REGEX "/absent\\.c$")
    file(GLOB cuda_kernels CONFIGURE_DEPENDS backend/cuda/*.cu)
    list(FILTER cuda_kernels EXCLUDE REGEX "/tensor_probes\\.cu$")
    add_library(kp_tensor_probes OBJECT backend/cuda/tensor_probes.cu)
    target_link_libraries(kp_tensor_probes PRIVATE kp_strict)
    # wgmma exists only in code for sm_90a.
    list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^90(-real)?$" "90a-real;90-virtual" OUTPUT_VARIABLE with_wgmma)
    set_target_properties(kp_tensor_probes PROPERTIES CUDA_ARCHITECTURES "${with_wgmma}")
    # All of the harness that depends on the toolkit.
    add_library(kp_backend_cuda OBJECT ${cuda_host} ${cuda_kernels})
    target_link_libraries(kp_backend_cuda PRIVATE kp_strict kp::cjson CUDA::cudart_static)
    add_dependencies(kp_backend_cuda kp_tensor_probes)
    target_sources(kp_harness PRIVATE $<TARGET_OBJECTS:kp_backend_cuda> $<TARGET_OBJECTS:kp_tensor_probes>)
    target_link_libraries(kp_harness PRIVATE CUDA::cudart_static stdc++)
else()
    target_sources(kp_harness PRIVATE backend/cuda/absent.c)
endif()

set(version ${CMAKE_CURRENT_BINARY_DIR}/version.c)
add_custom_target(kp_version BYPRODUCTS ${version} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${version} -DSOURCE=${PROJECT_SOURCE_DIR}
            -DVERSION=${PROJECT_VERSION} -DCOMPILERS=${compilers} -DNVCC=${CMAKE_CUDA_COMPILER}
            -DFORWARDING=${KP_FORWARDING_FOLDER}
            -P ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake)
target_sources(kp_harness PRIVATE ${version})
add_dependencies(kp_harness kp_version)

add_executable(kernproof cli/main.c)
target_link_libraries(kernproof PRIVATE kp_strict kp_harness ${kp_families})
set_target_properties(kernproof PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(backend/ptx/ptx.cmake)
