# A user's project that finds an installed sleet.
cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES C)

find_package(sleet ${VERSION} REQUIRED ${COMPONENTS})

add_executable(shared ../../../docs/examples/smallest.c)
target_link_libraries(shared PRIVATE sleet::sleet)
if(COMPONENTS)
    add_executable(static ../../../docs/examples/smallest.c)
    target_link_libraries(static PRIVATE sleet::sleet_static)
endif()
