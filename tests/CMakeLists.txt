sleet_require(sleet_cmocka cmocka libcmocka-dev libcmocka-devel "Or pass -DSLEET_BUILD_TESTS=OFF.")

add_library(sleet_test_support STATIC support/support.c support/children.c support/main.c)
target_include_directories(sleet_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/core/include)
target_link_libraries(sleet_test_support PUBLIC PkgConfig::sleet_cmocka Threads::Threads)
# cmocka 2.0 deprecates assert_in_range for names that 1.1 lacks.
if(sleet_cmocka_VERSION VERSION_GREATER_EQUAL 2)
    target_compile_options(sleet_test_support PUBLIC -Wno-deprecated-declarations)
endif()

set(lacks_yajl $<NOT:$<TARGET_EXISTS:PkgConfig::sleet_yajl>>)

# Tests run side by side, since most of them sleep. Those that keep every CPU busy take turns, and
# the long ones start first.
set(busy_tests "^(bench_.*|core_(duplicates|hosts|quiet)|stress_(chaos|healthy|planted|shar.*|streams))$")
string(APPEND busy_tests "|^streams_(members|order|shutdown)$")
set(long_tests "^(databases|etcd|kubernetes|operations|simulation|compatibility|server|postgresql|python)")

function(sleet_schedule_test name)
    set_tests_properties(${name} PROPERTIES TIMEOUT 600)
    if(name MATCHES ${busy_tests})
        set_tests_properties(${name} PROPERTIES RESOURCE_LOCK cpus COST 1)
    elseif(name MATCHES ${long_tests})
        set_tests_properties(${name} PROPERTIES COST 2)
    endif()
endfunction()

# sleet_add_test(<name> <source>... [LIBRARIES <target>...]) makes the cmocka program test_<name>.
# It links sleet_objects, and so sees the private headers, unless LIBRARIES names others.
function(sleet_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" LIBRARIES)
    if(NOT test_LIBRARIES)
        set(test_LIBRARIES sleet_objects)
    endif()
    add_executable(test_${name} ${test_UNPARSED_ARGUMENTS})
    target_link_libraries(test_${name} PRIVATE sleet_test_support ${test_LIBRARIES})
    add_test(NAME ${name} COMMAND test_${name})
    sleet_schedule_test(${name})
endfunction()

# sleet_add_script_test(<name> <script>) runs a bash script with the built commands on its PATH.
function(sleet_add_script_test name script)
    if(NOT SLEET_BUILD_COMMANDS)
        return()
    endif()
    add_test(NAME ${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
    sleet_schedule_test(${name})
    set_tests_properties(${name} PROPERTIES LABELS script SKIP_RETURN_CODE 222
        ENVIRONMENT "SLEET_SOURCE=${PROJECT_SOURCE_DIR};SLEET_BUILD=${PROJECT_BINARY_DIR};SLEET_SANITIZE=${SLEET_SANITIZE};SLEET_LACKS_YAJL=${lacks_yajl}")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
    get_filename_component(suite ${suite} DIRECTORY)
    add_subdirectory(${suite})
endforeach()
