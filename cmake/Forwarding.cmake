# Writes the forwarding headers that forwarding.txt lists, under KP_FORWARDING_FOLDER.

set(KP_FORWARDING_FOLDER ${PROJECT_BINARY_DIR}/forwarding)

function(kp_write_forwarding_headers table)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
    file(STRINGS ${table} lines REGEX "^[a-z]")
    foreach(line IN LISTS lines)
        string(REGEX MATCHALL "[^ ]+" words "${line}")
        list(POP_FRONT words released)
        set(text "/* For code written against an earlier release. */\n")
        foreach(word IN LISTS words)
            if(word MATCHES "^(.+)=(.+)$")
                string(APPEND text "#define ${CMAKE_MATCH_1} ${CMAKE_MATCH_2}\n")
            else()
                string(APPEND text "#include \"${word}\"\n")
            endif()
        endforeach()
        file(CONFIGURE OUTPUT ${KP_FORWARDING_FOLDER}/${released} CONTENT "${text}")
    endforeach()
endfunction()

kp_write_forwarding_headers(${CMAKE_CURRENT_LIST_DIR}/forwarding.txt)
