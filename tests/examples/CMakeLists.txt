# What the documentation shows, checked against the real thing.
if(NOT SLEET_BUILD_COMMANDS OR CMAKE_CROSSCOMPILING)
    return()
endif()

enable_language(CXX)
foreach(source smallest.c gateway.c coroutine.c messaging.c prefork.c raii.cpp)
    cmake_path(GET source STEM name)
    add_executable(example_${name} ${PROJECT_SOURCE_DIR}/docs/examples/${source})
    target_link_libraries(example_${name} PRIVATE sleet::sleet)
endforeach()
target_link_libraries(example_gateway PRIVATE PkgConfig::sleet_ck Threads::Threads)
target_link_libraries(example_coroutine PRIVATE Threads::Threads)
target_link_libraries(example_messaging PRIVATE Threads::Threads)

# manual.sh builds fragment.c for itself. Here it is only for the linter.
foreach(name fragment traced)
    add_executable(manual_${name} ${name}.c)
    target_link_libraries(manual_${name} PRIVATE sleet::sleet)
endforeach()
target_compile_options(manual_fragment PRIVATE -UNDEBUG -Wno-unused-function)

sleet_add_script_test(examples examples.sh)
sleet_add_script_test(completion completion.sh)
if(NOT SLEET_SANITIZE)
    sleet_add_script_test(man_pages man-pages.sh)
endif()
sleet_add_script_test(manual manual.sh)
set_property(TEST manual APPEND PROPERTY ENVIRONMENT CC=${CMAKE_C_COMPILER})
