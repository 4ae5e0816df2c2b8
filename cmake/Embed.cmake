# kp_embed(TARGET FILE...) builds text files into a target. The file chart.gp becomes the string
#     extern const char kp_embedded_chart_gp[];

if(CMAKE_SCRIPT_MODE_FILE)
    file(READ ${INPUT} bytes HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
    file(WRITE ${OUTPUT} "const char ${SYMBOL}[] = {${bytes} 0};\n")
    return()
endif()

include_guard(GLOBAL)

function(kp_embed target)
    foreach(file IN LISTS ARGN)
        get_filename_component(input ${file} ABSOLUTE)
        get_filename_component(name ${file} NAME)
        string(MAKE_C_IDENTIFIER kp_embedded_${name} symbol)
        set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.c)
        add_custom_command(OUTPUT ${output} DEPENDS ${input} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
            COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${output} -DSYMBOL=${symbol}
                    -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
            COMMENT "Embedding ${name}" VERBATIM)
        target_sources(${target} PRIVATE ${output})
    endforeach()
endfunction()
