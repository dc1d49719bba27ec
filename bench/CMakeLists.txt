option(SLEET_BUILD_ALTERNATIVES "Build sleet-alternatives (libuuid, MariaDB's client library)" OFF)

sleet_require(sleet_benchmark benchmark>=1.6 libbenchmark-dev google-benchmark-devel
              "Or pass -DSLEET_BUILD_BENCH=OFF.")
sleet_require(sleet_bench_jansson jansson>=2.12 libjansson-dev jansson-devel
              "Or pass -DSLEET_BUILD_BENCH=OFF.")

# Tests link these too. Of the private headers they see arch/ alone, for the cycle counter.
file(GLOB harness CONFIGURE_DEPENDS harness/*.c summary/*.c)
add_library(sleet_bench_harness STATIC ${harness} harness/shim.cc alternatives/score.c)
target_include_directories(sleet_bench_harness PUBLIC
    . ${PROJECT_SOURCE_DIR}/arch ${PROJECT_SOURCE_DIR}/arch/${SLEET_ARCH})
target_link_libraries(sleet_bench_harness
    PUBLIC sleet::sleet PkgConfig::sleet_ck Threads::Threads
    PRIVATE PkgConfig::sleet_benchmark PkgConfig::sleet_bench_jansson PkgConfig::sleet_hwloc
            ${CMAKE_DL_LIBS})
# The baselines reach the clock and the lock by the shortest way.
target_compile_options(sleet_bench_harness PUBLIC -fno-plt)
if(SLEET_SANITIZE AND CMAKE_C_COMPILER_ID MATCHES Clang)
    # sleet_next is called as a function of void *, like every other subject.
    target_compile_options(sleet_bench_harness PUBLIC -fno-sanitize=function)
endif()

include(CheckSymbolExists)
check_symbol_exists(mallinfo2 malloc.h BENCH_HAVE_MALLINFO2)
if(BENCH_HAVE_MALLINFO2)
    target_compile_definitions(sleet_bench_harness PRIVATE BENCH_HAVE_MALLINFO2)
endif()

file(GLOB measures CONFIGURE_DEPENDS measures/*.c)
add_library(sleet_bench_program OBJECT main.c ${measures})
target_link_libraries(sleet_bench_program PUBLIC sleet_bench_harness)
add_executable(sleet-bench)
target_link_libraries(sleet-bench PRIVATE sleet_bench_program)
install(TARGETS sleet-bench)

if(SLEET_BUILD_ALTERNATIVES)
    set(way_out "Or pass -DSLEET_BUILD_ALTERNATIVES=OFF.")
    sleet_require(sleet_uuid uuid uuid-dev libuuid-devel ${way_out})
    sleet_require(sleet_mariadb libmariadb libmariadb-dev mariadb-connector-c-devel ${way_out})
    add_executable(sleet-alternatives alternatives/main.c alternatives/clients.c
                   alternatives/in_process.c alternatives/database.c)
    target_link_libraries(sleet-alternatives PRIVATE
        sleet_bench_harness PkgConfig::sleet_uuid PkgConfig::sleet_mariadb)
endif()
