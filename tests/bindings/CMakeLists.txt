enable_language(CXX)
sleet_add_test(cpp cpp_test.cpp LIBRARIES sleet::sleet)
sleet_add_test(cpp_no_exceptions cpp_test.cpp LIBRARIES sleet::sleet)
target_compile_options(test_cpp_no_exceptions PRIVATE -fno-exceptions -fno-rtti)

# These install the build. A program that has no sanitizer cannot load a library that has one.
if(SLEET_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT SLEET_INSTALL OR NOT SLEET_BUILD_COMMANDS)
    return()
endif()

sleet_add_script_test(cpp_installed cpp_test.sh)
set_property(TEST cpp_installed APPEND PROPERTY ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
if(SLEET_BUILD_PYTHON)
    sleet_add_script_test(python python_test.sh)
endif()
if(SLEET_BUILD_POSTGRESQL)
    sleet_add_script_test(postgresql postgresql_test.sh)
    set_property(TEST postgresql APPEND PROPERTY ENVIRONMENT PG_CONFIG=${SLEET_PG_CONFIG})
endif()
