if(NOT TARGET sleet-bench)
    return()
endif()

sleet_add_test(bench_findings findings.c LIBRARIES sleet_bench_parts)
sleet_add_test(bench_instruments instruments.c LIBRARIES sleet_bench_parts)
sleet_add_test(bench_score score.c ${PROJECT_SOURCE_DIR}/bench/alternatives/score.c
               LIBRARIES sleet_bench_parts)
sleet_add_script_test(bench_command command.sh)

add_executable(bench_test_simulated simulated.c
    ${PROJECT_SOURCE_DIR}/bench/main.c ${PROJECT_SOURCE_DIR}/bench/measures/rate.c)
target_compile_definitions(bench_test_simulated PRIVATE SLEET_NO_INLINE)
target_link_libraries(bench_test_simulated PRIVATE sleet_bench_parts)
foreach(function sched_getaffinity sched_setaffinity sleet_pin sleet_next)
    target_link_options(bench_test_simulated PRIVATE LINKER:--wrap=${function})
endforeach()
sleet_add_script_test(bench_summary summary.sh $<TARGET_FILE:bench_test_simulated>)

find_program(SLEET_GDB gdb)
if(SLEET_GDB AND NOT CMAKE_CROSSCOMPILING)
    include(CheckIncludeFile)
    check_include_file(sys/sdt.h BENCH_HAVE_PROBES)
    if(BENCH_HAVE_PROBES)
        add_executable(bench_test_probed probed.c)
        target_link_libraries(bench_test_probed PRIVATE sleet::sleet)
        sleet_add_script_test(bench_probes probes.sh $<TARGET_FILE:bench_test_probed>)
    endif()
endif()
