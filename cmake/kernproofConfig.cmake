# find_package(kernproof) gives the targets kernproof::kernproof (the library), kernproof::picks (its
# loader of picks files) and kernproof::program, and the function kernproof_add_gate.
include(${CMAKE_CURRENT_LIST_DIR}/kernproofTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/KernproofGate.cmake)
