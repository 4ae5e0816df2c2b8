# kp_harness is everything but main, so that tests can link it. It knows no operation.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$|/backend/cuda/")
add_library(kp_harness STATIC ${sources})
target_link_libraries(kp_harness PRIVATE kp_strict kp::boost_context ${CMAKE_DL_LIBS}
                                 PUBLIC kp_options kp::cjson OpenMP::OpenMP_C)

include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
kp_embed(kp_harness ../plots/frame.gp ../plots/chart.gp ../plots/map.gp report/page.css)
