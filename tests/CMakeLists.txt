# Tests are found by name. In the folder of a family that is not built, they are left out.
#   */test_*.c      a cmocka program, linked to the harness, and to the family that its folder names
#   */test_*.sh     a shell script that drives the program; see support/cli.sh
#   */gpu_*.sh      the same, for a GPU: it skips where there is none
#   plugins/*.cu    built to plugins/NAME.so in the build tree, for every back end

kp_find_library(cmocka libcmocka-dev cmocka cmocka.h)

file(GLOB helpers CONFIGURE_DEPENDS support/*.c)
add_library(kp_test_support STATIC ${helpers})
target_link_libraries(kp_test_support PUBLIC kp_harness kp::cmocka)
target_compile_definitions(kp_test_support PUBLIC KP_ENCODINGS_JSON="${KP_ENCODINGS_JSON}")

# These start first, so that none of them runs alone at the end.
set(longest families.check ptx.variants python.package python.install cli.starters ptx.features
            install.packages)
# These are about packaging, documents and bounds, not memory, and are slow under the sanitizers.
set(unsanitized docs.your_kernel families.sharpness gate.hosted grid.samples install.packages
                layers.precisions report.schema)

file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     */test_*.c */test_*.sh */gpu_*.sh)
foreach(file IN LISTS tests)
    string(REGEX MATCH "^([^/]+)/(test_)?(.+)\\.(c|sh)$" matched ${file})
    set(folder ${CMAKE_MATCH_1})
    set(name ${folder}.${CMAKE_MATCH_3})
    if(EXISTS ${PROJECT_SOURCE_DIR}/kernels/${folder} AND NOT TARGET kp_${folder}_host)
        continue()
    endif()
    if(KP_SANITIZE AND name IN_LIST unsanitized)
        continue()
    endif()
    if(file MATCHES "\\.c$")
        add_executable(${name} ${file})
        target_link_libraries(${name} PRIVATE kp_test_support $<TARGET_NAME_IF_EXISTS:kp_${folder}_host>)
        add_test(NAME ${name} COMMAND ${name})
    else()
        add_test(NAME ${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${PROJECT_BINARY_DIR})
    endif()
    # Tests run side by side, so a waiting OpenMP thread must not spin on another's core.
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1800 LABELS ${folder}
                         ENVIRONMENT OMP_WAIT_POLICY=passive)
    if(name IN_LIST longest)
        set_tests_properties(${name} PROPERTIES COST 1000)
    endif()
    if(file MATCHES "/gpu_")
        set_tests_properties(${name} PROPERTIES LABELS "${folder};gpu" RESOURCE_LOCK gpu)
    endif()
    if(name MATCHES "gpu_sanitizer")
        set_property(TEST ${name} APPEND PROPERTY LABELS sanitizer)
    endif()
endforeach()

file(GLOB plugins CONFIGURE_DEPENDS plugins/*.cu)
foreach(file IN LISTS plugins)
    get_filename_component(name ${file} NAME_WE)
    kp_add_plugin(${name} ${file})
endforeach()

# The mock is loaded with the test, so that dlopen finds it and not the driver's.
add_library(mock_nvml SHARED harness/mock_nvml.c)
target_link_libraries(mock_nvml PRIVATE kp_options)
set_target_properties(mock_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                      C_VISIBILITY_PRESET default)
target_sources(harness.monitor PRIVATE ${PROJECT_SOURCE_DIR}/harness/backend/cuda/monitor.c)
target_link_libraries(harness.monitor PRIVATE mock_nvml)

foreach(tool record_opcodes speed)
    add_executable(ptx_${tool} ptx/${tool}.c)
    target_link_libraries(ptx_${tool} PRIVATE kp_harness ${CMAKE_DL_LIBS})
    set_target_properties(ptx_${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()

include(library/links.cmake)

add_subdirectory(fuzz)
