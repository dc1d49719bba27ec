# The last release, built from the history, meets this one. It has no sanitizer's runtime.
if(NOT SLEET_BUILD_COMMANDS OR NOT SLEET_BUILD_ETCD OR SLEET_SANITIZE OR CMAKE_CROSSCOMPILING)
    return()
endif()

sleet_add_script_test(compatibility_build build-release.sh)
set_tests_properties(compatibility_build PROPERTIES FIXTURES_SETUP release COST 3)

function(sleet_add_compatibility_test name)
    sleet_add_script_test(compatibility_${name} ${ARGN})
    set_tests_properties(compatibility_${name} PROPERTIES FIXTURES_REQUIRED release)
    set_property(TEST compatibility_${name} APPEND PROPERTY LABELS fleet)
endfunction()

sleet_add_compatibility_test(library released-tests.sh library)
sleet_add_compatibility_test(commands released-tests.sh commands)
sleet_add_compatibility_test(directory generators.sh directory)
sleet_add_compatibility_test(etcd generators.sh etcd)
