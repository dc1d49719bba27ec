if(NOT SLEET_BUILD_COMMANDS)
    return()
endif()

sleet_add_test(stress_judge judge.c LIBRARIES sleet_stress_parts)
sleet_add_test(stress_histogram histogram.c LIBRARIES sleet_stress_parts)

# sleet-stress as it is, with planted.c between it and the library.
add_executable(planted_stress planted.c
    ${PROJECT_SOURCE_DIR}/stress/main.c ${PROJECT_SOURCE_DIR}/stress/wall_clock.c
    ${PROJECT_SOURCE_DIR}/stress/work/minter.c ${PROJECT_SOURCE_DIR}/stress/work/worker.c)
target_compile_definitions(planted_stress PRIVATE SLEET_NO_INLINE)
set_target_properties(planted_stress PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(planted_stress PRIVATE sleet_stress_parts ${CMAKE_DL_LIBS})
target_link_options(planted_stress PRIVATE LINKER:--wrap=sleet_next,--wrap=sleet_stream_find)

sleet_add_script_test(stress_healthy healthy.sh)
sleet_add_script_test(stress_planted planted.sh)
sleet_add_script_test(stress_chaos chaos.sh)
sleet_add_script_test(stress_share share.sh)
sleet_add_script_test(stress_services services.sh)
sleet_add_script_test(stress_streams streams.sh)

add_executable(member ../support/member.c)
add_executable(sandboxed_member ../support/member.c sandbox.c)
target_link_libraries(member PRIVATE sleet::sleet)
target_link_libraries(sandboxed_member PRIVATE sleet::sleet)
# A sanitizer's runtime has its own idea of a process that is copied without fork.
if(NOT SLEET_SANITIZE)
    add_test(NAME stress_storm COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/storm.py
                                       $<TARGET_FILE_DIR:member> 300 1)
    sleet_schedule_test(stress_storm)
endif()
