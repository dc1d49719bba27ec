# All but main() and the faked wall clock, so that tests can link the parts.
file(GLOB parts CONFIGURE_DEPENDS */*.c)
add_library(sleet_stress_parts STATIC ${parts} settings.c)
target_include_directories(sleet_stress_parts PUBLIC .)
target_link_libraries(sleet_stress_parts PUBLIC sleet_common Threads::Threads)

add_executable(sleet_stress main.c wall_clock.c)
target_link_libraries(sleet_stress PRIVATE sleet_stress_parts ${CMAKE_DL_LIBS})
set_target_properties(sleet_stress PROPERTIES OUTPUT_NAME sleet-stress)
install(TARGETS sleet_stress)
