if(NOT TARGET sleet-server)
    return()
endif()

# Debian's, which has the client libraries.
find_program(SLEET_SERVER_TEST_PYTHON python3 HINTS /usr/bin)
foreach(name clients node protocol limits overload config lifecycle events deploy kubernetes)
    add_test(NAME server_${name}
             COMMAND ${SLEET_SERVER_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
    sleet_schedule_test(server_${name})
    set_tests_properties(server_${name} PROPERTIES LABELS script SKIP_RETURN_CODE 222
        ENVIRONMENT "SLEET_BUILD=${PROJECT_BINARY_DIR};SLEET_SANITIZE=${SLEET_SANITIZE}")
endforeach()
set_property(TEST server_kubernetes APPEND PROPERTY LABELS kubernetes)

sleet_add_test(server_grace grace_test.c LIBRARIES sleet_server_parts)
sleet_add_test(server_memory memory_test.c LIBRARIES sleet_server_parts)

# As for the others of tests/fuzz, every build at least compiles it.
sleet_require(sleet_server_hiredis hiredis libhiredis-dev hiredis-devel
              "Or pass -DSLEET_BUILD_TESTS=OFF.")
if(SLEET_BUILD_FUZZERS)
    add_executable(fuzz_server ../fuzz/server.c)
    target_compile_options(fuzz_server PRIVATE -fsanitize=fuzzer)
    target_link_options(fuzz_server PRIVATE -fsanitize=fuzzer)
    target_compile_options(sleet_server_parts PRIVATE -fsanitize=fuzzer-no-link)
    add_dependencies(fuzzers fuzz_server)
else()
    add_library(fuzz_server OBJECT ../fuzz/server.c)
endif()
target_link_libraries(fuzz_server PRIVATE sleet_server_parts PkgConfig::sleet_server_hiredis)
