# What `cmake --install` and CPack deliver. No installed file depends on where the prefix is.

# The same names under find_package and under FetchContent.
add_executable(kernproof::program ALIAS kernproof)
add_library(kernproof::kernproof ALIAS kp_library)
add_library(kernproof::picks ALIAS kp_picks)
set_target_properties(kernproof PROPERTIES EXPORT_NAME program)
set_target_properties(kp_library PROPERTIES EXPORT_NAME kernproof)
set_target_properties(kp_picks PROPERTIES EXPORT_NAME picks)
include(${CMAKE_CURRENT_LIST_DIR}/KernproofGate.cmake)

# The program compiles plugins against ../include, so these folders are fixed.
set(package lib/cmake/kernproof)
install(TARGETS kernproof kp_library kp_picks EXPORT kernproofTargets
        RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
# `kernproof new variant` starts from a copy of a variant's source.
install(DIRECTORY include/kernproof kernels variants ${PROJECT_BINARY_DIR}/library/include/kernproof
        ${KP_FORWARDING_FOLDER}/ DESTINATION include FILES_MATCHING PATTERN *.h PATTERN *.cuh PATTERN *.cu)
install(DIRECTORY results/ DESTINATION share/kernproof FILES_MATCHING PATTERN *.schema.json)
add_custom_command(OUTPUT kernproof.1 kernproof.bash DEPENDS kernproof
                   COMMAND kernproof --help=man > kernproof.1
                   COMMAND kernproof --help=bash > kernproof.bash)
add_custom_target(kp_manual ALL DEPENDS kernproof.1 kernproof.bash)
install(FILES ${PROJECT_BINARY_DIR}/kernproof.1 DESTINATION share/man/man1)
install(FILES ${PROJECT_BINARY_DIR}/kernproof.bash DESTINATION share/bash-completion/completions
        RENAME kernproof)
install(DIRECTORY docs/ DESTINATION share/doc/kernproof)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/kernproofConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT kernproofTargets NAMESPACE kernproof:: DESTINATION ${package})
install(FILES cmake/kernproofConfig.cmake cmake/KernproofGate.cmake
        ${PROJECT_BINARY_DIR}/kernproofConfigVersion.cmake DESTINATION ${package})

configure_file(cmake/kernproof.pc.in ${PROJECT_BINARY_DIR}/kernproof.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kernproof.pc DESTINATION lib/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_SOURCE_GENERATOR "")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_VERBATIM_VARIABLES ON)
    set(CPACK_PACKAGE_FILE_NAME kernproof-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
    include(CPack)
endif()
