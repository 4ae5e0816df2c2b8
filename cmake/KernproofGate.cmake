# Puts a plugin's check and regression gate into a project's own CTest.
#
#   kernproof_add_gate(NAME PLUGIN <target or file> [BASELINE <file>] [COSTS <file>]
#                      [BACKEND auto|cuda|ptx|emu] [THRESHOLD <percent>] [ACCEPT <glob>...]
#                      [ARGS <selection>...])
#
# adds the test NAME.check. With a baseline it also adds the test NAME.gate, and the target
# NAME_baseline, which records it. Each test holds one slot of the CTest resource `gpus`, so
# `ctest -j` never puts two on one GPU. A project's own CTEST_RESOURCE_SPEC_FILE is respected; its
# ids must be CUDA's device numbers.
#
# COSTS adds the test NAME.costs, which gates correctness, hazards and costs on ptx against that
# file, and the target NAME_costs, which records it. PLUGIN must then be a .cu file. Tests on ptx
# and emu hold no GPU, so a runner without one runs `ctest -LE gpu`.
#
#   KERNPROOF_PROGRAM  the program; by default the target of that name, or the one on the PATH
#   KERNPROOF_GPUS     the device numbers that tests may use; by default all that are visible
include_guard(GLOBAL)

function(_kernproof_visible_gpus result)
    if(DEFINED ENV{CUDA_VISIBLE_DEVICES})
        string(REGEX MATCHALL "[^,]+" found "$ENV{CUDA_VISIBLE_DEVICES}")
    else()
        execute_process(COMMAND nvidia-smi -L OUTPUT_VARIABLE listing ERROR_QUIET TIMEOUT 20)
        string(REGEX MATCHALL "GPU [0-9]+:" found "${listing}")
    endif()
    # Device 0 is listed even where there is none, so that the tests run and can say so.
    set(numbers 0)
    list(LENGTH found count)
    if(count GREATER 1)
        math(EXPR last "${count} - 1")
        foreach(number RANGE 1 ${last})
            list(APPEND numbers ${number})
        endforeach()
    endif()
    set(${result} ${numbers} PARENT_SCOPE)
endfunction()

function(_kernproof_declare_gpus)
    set(file ${CMAKE_BINARY_DIR}/kernproof-gpus.json)
    if(CTEST_RESOURCE_SPEC_FILE AND NOT CTEST_RESOURCE_SPEC_FILE STREQUAL file)
        return()
    endif()
    set(gpus ${KERNPROOF_GPUS})
    if("${gpus}" STREQUAL "")
        _kernproof_visible_gpus(gpus)
    endif()
    list(TRANSFORM gpus REPLACE ".+" "{\"id\": \"\\0\"}")
    list(JOIN gpus ", " gpus)
    file(WRITE ${file} "{\"version\": {\"major\": 1, \"minor\": 0}, \"local\": [{\"gpus\": [${gpus}]}]}\n")
    set(CTEST_RESOURCE_SPEC_FILE ${file} CACHE FILEPATH "The GPUs that CTest deals out" FORCE)
endfunction()

function(_kernproof_program result)
    if(NOT KERNPROOF_PROGRAM AND TARGET kernproof)
        set(${result} $<TARGET_FILE:kernproof> PARENT_SCOPE)
    else()
        find_program(KERNPROOF_PROGRAM kernproof REQUIRED)
        set(${result} ${KERNPROOF_PROGRAM} PARENT_SCOPE)
    endif()
endfunction()

function(_kernproof_add_test name backend)
    set(command ${ARGN} -o ${CMAKE_CURRENT_BINARY_DIR}/${name})
    if(backend MATCHES "^(emu|ptx)$")
        add_test(NAME ${name} COMMAND ${command} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
        set_tests_properties(${name} PROPERTIES LABELS kernproof)
        return()
    endif()
    # CTest names the slot that it granted as "id:1,slots:1".
    set(on_granted_gpu [[
        slot=${CTEST_RESOURCE_GROUP_0_GPUS:-id:0} && slot=${slot#id:}
        exec "$@" --device "${slot%%,*}"]])
    add_test(NAME ${name} COMMAND sh -c "${on_granted_gpu}" sh ${command}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS "kernproof;gpu" RESOURCE_GROUPS gpus:1)
    _kernproof_declare_gpus()
endfunction()

# Reads kernproof_add_gate's variables. On ptx nothing is timed, and `check` has the most cases.
function(_kernproof_add_baseline test target backend baseline)
    set(mode run)
    if(backend STREQUAL ptx)
        set(mode check)
    endif()
    set(command ${program} ${mode} --plugin ${plugin} --backend ${backend} ${gate_ARGS})
    get_filename_component(baseline ${baseline} ABSOLUTE)
    list(TRANSFORM gate_ACCEPT PREPEND --accept= OUTPUT_VARIABLE rules)
    if(DEFINED gate_THRESHOLD)
        list(APPEND rules --threshold ${gate_THRESHOLD})
    endif()
    _kernproof_add_test(${name}.${test} ${backend} ${command} --baseline ${baseline} ${rules})
    set(recorded ${CMAKE_CURRENT_BINARY_DIR}/${name}_${target}.out)
    add_custom_target(${name}_${target}
                      COMMAND ${command} -o ${recorded}
                      COMMAND ${CMAKE_COMMAND} -E copy ${recorded}/results.json ${baseline}
                      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} USES_TERMINAL VERBATIM)
endfunction()

function(kernproof_add_gate name)
    cmake_parse_arguments(PARSE_ARGV 1 gate "" "PLUGIN;BASELINE;COSTS;BACKEND;THRESHOLD" "ACCEPT;ARGS")
    if(NOT gate_PLUGIN OR DEFINED gate_UNPARSED_ARGUMENTS OR gate_KEYWORDS_MISSING_VALUES)
        message(FATAL_ERROR "kernproof_add_gate(${name}) takes PLUGIN, and optionally BASELINE, "
                            "COSTS, BACKEND, THRESHOLD, ACCEPT and ARGS, each with a value")
    endif()
    if(NOT gate_BACKEND)
        set(gate_BACKEND auto)
    endif()
    if(NOT TARGET ${gate_PLUGIN})
        get_filename_component(plugin ${gate_PLUGIN} ABSOLUTE)
    elseif(gate_COSTS OR gate_BACKEND STREQUAL ptx)
        message(FATAL_ERROR "kernproof_add_gate(${name}): ptx needs PLUGIN to be a .cu file")
    else()
        set(plugin $<TARGET_FILE:${gate_PLUGIN}>)
    endif()
    _kernproof_program(program)
    _kernproof_add_test(${name}.check ${gate_BACKEND}
                        ${program} check --plugin ${plugin} --backend ${gate_BACKEND} ${gate_ARGS})
    if(gate_BASELINE)
        _kernproof_add_baseline(gate baseline ${gate_BACKEND} ${gate_BASELINE})
    endif()
    if(gate_COSTS)
        _kernproof_add_baseline(costs costs ptx ${gate_COSTS})
    endif()
endfunction()
