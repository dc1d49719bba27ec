# Users build these with pip and with PGXS, and so do the tests. Here the sources are only compiled,
# for the project's warnings and for clang-tidy.

if(SLEET_BUILD_PYTHON)
    find_package(PkgConfig REQUIRED)
    sleet_require(sleet_python python3 python3-dev python3-devel "Or pass -DSLEET_BUILD_PYTHON=OFF.")
    file(GLOB sources CONFIGURE_DEPENDS python/src/*.c)
    add_library(sleet_python OBJECT ${sources})
    target_include_directories(sleet_python SYSTEM PRIVATE ${sleet_python_INCLUDE_DIRS})
    target_link_libraries(sleet_python PRIVATE sleet::sleet)
endif()

if(SLEET_BUILD_POSTGRESQL)
    find_program(SLEET_PG_CONFIG pg_config)
    execute_process(COMMAND ${SLEET_PG_CONFIG} --includedir-server
                    OUTPUT_VARIABLE server_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(NOT EXISTS ${server_headers}/postgres.h)
        message(FATAL_ERROR "PostgreSQL's server headers are missing: install "
                "postgresql-server-dev-all or postgresql-server-devel, or name a pg_config with "
                "-DSLEET_PG_CONFIG. Or pass -DSLEET_BUILD_POSTGRESQL=OFF.")
    endif()
    file(GLOB sources CONFIGURE_DEPENDS postgresql/*.c)
    add_library(sleet_extension OBJECT ${sources})
    target_include_directories(sleet_extension SYSTEM PRIVATE ${server_headers})
    target_link_libraries(sleet_extension PRIVATE sleet::sleet)
    set_target_properties(sleet_extension PROPERTIES C_EXTENSIONS ON)
endif()
