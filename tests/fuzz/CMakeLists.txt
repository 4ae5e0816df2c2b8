# Each fuzz_NAME.c is a libFuzzer program. Only the `fuzz` preset, which has clang, can link them.
set(descriptions ${kp_families})
list(FILTER descriptions INCLUDE REGEX "_host$")
add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} fuzz_*.c)
foreach(file IN LISTS targets)
    get_filename_component(name ${file} NAME_WE)
    add_executable(${name} EXCLUDE_FROM_ALL ${file} fuzz.c)
    target_link_libraries(${name} PRIVATE kp_harness ${descriptions} -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
endforeach()

target_sources(fuzz_picks PRIVATE ${PROJECT_SOURCE_DIR}/library/load.c)
target_link_libraries(fuzz_picks PRIVATE kp_dispatch $<TARGET_NAME_IF_EXISTS:kp_tokens_emu>)
