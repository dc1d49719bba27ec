# Compiler and output settings for everything in this project.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
    message(FATAL_ERROR "sleet needs 64-bit Linux")
endif()

# GNUInstallDirs writes to the cache, where it would move a parent project's own files too.
if(PROJECT_IS_TOP_LEVEL OR SLEET_INSTALL)
    include(GNUInstallDirs)
elseif(NOT CMAKE_INSTALL_FULL_LIBDIR)
    set(CMAKE_INSTALL_FULL_LIBDIR ${CMAKE_INSTALL_PREFIX}/lib)
endif()

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
    endif()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
    set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

    # Installed commands find the library under any prefix.
    if(NOT DEFINED CMAKE_INSTALL_RPATH)
        file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
        set(CMAKE_INSTALL_RPATH "$ORIGIN/${to_libraries}")
    endif()
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)

add_compile_definitions(_GNU_SOURCE)
# Frame pointers give perf clean stacks.
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -fno-omit-frame-pointer)
if(SLEET_WERROR)
    add_compile_options(-Werror)
endif()
if(SLEET_SANITIZE)
    add_compile_options(-fsanitize=${SLEET_SANITIZE} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${SLEET_SANITIZE})
endif()
