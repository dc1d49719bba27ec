if(NOT TARGET sleet-bench)
    return()
endif()

foreach(name baselines findings instruments score)
    sleet_add_test(bench_${name} ${name}.c LIBRARIES sleet_bench_harness)
endforeach()

add_library(bench_test_peer MODULE peer.c)
sleet_add_script_test(bench_command command.sh $<TARGET_FILE:bench_test_peer>)

add_executable(bench_test_simulated simulated.c)
target_link_libraries(bench_test_simulated PRIVATE sleet_bench_program PkgConfig::sleet_hwloc)
foreach(function sched_getaffinity sched_setaffinity pthread_attr_setaffinity_np sleet_next)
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
    # Without optimization, or with a sanitizer, a call touches more.
    if(TARGET sleet-traced-call AND CMAKE_BUILD_TYPE MATCHES "^Rel" AND NOT SLEET_SANITIZE)
        sleet_add_script_test(bench_lines lines.sh)
    endif()
endif()

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
    add_test(NAME bench_report COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/report.py)
    set_tests_properties(bench_report PROPERTIES
        ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/bench/report)
endif()
