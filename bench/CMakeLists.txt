option(SLEET_BUILD_ALTERNATIVES "Build sleet-alternatives (libuuid, MariaDB's client library)" OFF)
set(SLEET_BENCH_EARLIER "" CACHE PATH "Another version's source, built in its folder build/")

sleet_require(sleet_benchmark benchmark>=1.6 libbenchmark-dev google-benchmark-devel
              "Or pass -DSLEET_BUILD_BENCH=OFF.")

# Of the private headers, the benchmarks see arch/ alone, for the cycle counter.
add_library(sleet_bench_needs INTERFACE)
target_include_directories(sleet_bench_needs INTERFACE
    . ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/arch ${PROJECT_SOURCE_DIR}/arch/${SLEET_ARCH})
target_link_libraries(sleet_bench_needs INTERFACE PkgConfig::sleet_benchmark PkgConfig::sleet_ck
    PkgConfig::sleet_hwloc PkgConfig::sleet_cli_jansson Threads::Threads m)
# The textbook generator reaches the clock by the shortest way.
target_compile_options(sleet_bench_needs INTERFACE -fno-plt)

# Tests link these too.
file(GLOB parts CONFIGURE_DEPENDS harness/*.c harness/*.cc measures/*.c summary/*.c)
add_library(sleet_bench_parts STATIC ${parts})
target_link_libraries(sleet_bench_parts PUBLIC sleet_common sleet_bench_needs)

add_executable(sleet-bench main.c)
target_link_libraries(sleet-bench PRIVATE sleet_bench_parts)
install(TARGETS sleet-bench)

# The same benchmarks with the other version's header and library. Inline code comes from the
# header, so one program cannot hold both versions.
if(SLEET_BENCH_EARLIER)
    file(GLOB common ${PROJECT_SOURCE_DIR}/common/*.c)
    add_executable(sleet-bench-earlier main.c ${parts} ${common})
    target_include_directories(sleet-bench-earlier PRIVATE ${SLEET_BENCH_EARLIER}/core/include)
    target_link_libraries(sleet-bench-earlier PRIVATE
        sleet_bench_needs ${SLEET_BENCH_EARLIER}/build/lib/libsleet.so)
endif()

if(SLEET_BUILD_ALTERNATIVES)
    set(way_out "Or pass -DSLEET_BUILD_ALTERNATIVES=OFF.")
    sleet_require(sleet_uuid uuid uuid-dev libuuid-devel ${way_out})
    sleet_require(sleet_mariadb libmariadb libmariadb-dev mariadb-connector-c-devel ${way_out})
    file(GLOB alternatives CONFIGURE_DEPENDS alternatives/*.c)
    add_executable(sleet-alternatives ${alternatives})
    target_link_libraries(sleet-alternatives PRIVATE
        sleet_common PkgConfig::sleet_uuid PkgConfig::sleet_mariadb Threads::Threads)
endif()
