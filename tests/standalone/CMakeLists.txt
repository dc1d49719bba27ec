if(SLEET_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT SLEET_BUILD_COMMANDS)
    return()
endif()

sleet_add_script_test(standalone_glibc standalone.sh cc)
sleet_add_script_test(standalone_musl standalone.sh musl-gcc)
set_tests_properties(standalone_glibc standalone_musl PROPERTIES RESOURCE_LOCK cpus COST 3)
add_library(test_standalone_cmocka OBJECT unfortified.c) # only for the warnings and clang-tidy
