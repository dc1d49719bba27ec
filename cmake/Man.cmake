# Writes the man pages from the header, the options' table, and the built programs' --help.

find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT Python3_Interpreter_FOUND)
    message(STATUS "No Python 3.9: sleet will be installed without its man pages")
    return()
endif()

# Programs for another CPU cannot be asked.
set(programs "")
set(names "")
foreach(target sleet_cli sleet_stress sleet-server sleet-bench)
    if(TARGET ${target} AND NOT CMAKE_CROSSCOMPILING)
        list(APPEND programs ${target})
        list(APPEND names $<TARGET_FILE_NAME:${target}>)
    endif()
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS scripts/manual/*.py)
add_custom_command(OUTPUT man/man7/sleet-options.7
    COMMAND ${Python3_EXECUTABLE} -B -m scripts.manual.man ${PROJECT_BINARY_DIR}/man
            ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${names}
    DEPENDS ${programs} ${scripts} core/include/sleet.h core/options/options.h core/options/table.c
            docs/commands.md docs/options.md
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMENT "Writing the man pages" VERBATIM)
add_custom_target(sleet_man ALL DEPENDS man/man7/sleet-options.7)
if(SLEET_INSTALL)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/man/ TYPE MAN)
endif()
