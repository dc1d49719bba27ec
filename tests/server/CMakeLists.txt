if(NOT TARGET sleet-server)
    return()
endif()

# Debian's, which has the client libraries.
find_program(SLEET_SERVER_TEST_PYTHON python3 HINTS /usr/bin)
foreach(name clients protocol limits config lifecycle deploy kubernetes)
    add_test(NAME server_${name}
             COMMAND ${SLEET_SERVER_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
    sleet_schedule_test(server_${name})
    set_tests_properties(server_${name} PROPERTIES LABELS script SKIP_RETURN_CODE 222
        ENVIRONMENT "SLEET_BUILD=${PROJECT_BINARY_DIR};SLEET_SANITIZE=${SLEET_SANITIZE}")
endforeach()
