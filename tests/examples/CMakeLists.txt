# What the documentation shows, checked against the real thing.
if(NOT SLEET_BUILD_COMMANDS OR CMAKE_CROSSCOMPILING)
    return()
endif()

enable_language(CXX)
foreach(source smallest.c gateway.c prefork.c raii.cpp)
    cmake_path(GET source STEM name)
    add_executable(example_${name} ${PROJECT_SOURCE_DIR}/docs/examples/${source})
    target_link_libraries(example_${name} PRIVATE sleet::sleet)
endforeach()
target_link_libraries(example_gateway PRIVATE PkgConfig::sleet_ck Threads::Threads)

sleet_add_script_test(examples examples.sh)
sleet_add_script_test(completion completion.sh)
sleet_add_script_test(man_pages man-pages.sh)
sleet_add_script_test(readme readme.sh)
set_property(TEST readme APPEND PROPERTY ENVIRONMENT CC=${CMAKE_C_COMPILER})
