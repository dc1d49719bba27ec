# Each registry across a network is a module, so that a program loads only the client that it uses.
option(SLEET_BUILD_KUBERNETES "Build the Kubernetes module (libcurl, Jansson)" ${SLEET_BUILD_ETCD})
option(SLEET_BUILD_POSTGRESQL_REGISTRY "Build the PostgreSQL module (libpq)" ${SLEET_BUILD_ETCD})
option(SLEET_BUILD_REDIS "Build the Redis module (hiredis, OpenSSL)" ${SLEET_BUILD_ETCD})

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

file(GLOB sources CONFIGURE_DEPENDS common/*.c)
add_library(sleet_module_common STATIC EXCLUDE_FROM_ALL ${sources} ../base/error.c)
target_include_directories(sleet_module_common PUBLIC .. ../include)
target_link_libraries(sleet_module_common PUBLIC Threads::Threads)

if(SLEET_BUILD_ETCD OR SLEET_BUILD_KUBERNETES)
    set(way_out "Or pass -DSLEET_BUILD_ETCD=OFF -DSLEET_BUILD_KUBERNETES=OFF.")
    sleet_require(sleet_curl libcurl>=7.68 libcurl4-openssl-dev libcurl-devel ${way_out})
    sleet_require(sleet_jansson jansson>=2.12 libjansson-dev jansson-devel ${way_out})
    file(GLOB sources CONFIGURE_DEPENDS http/*.c)
    add_library(sleet_module_base STATIC ${sources})
    target_link_libraries(sleet_module_base PUBLIC
        sleet_module_common PkgConfig::sleet_curl PkgConfig::sleet_jansson)
endif()

# store.h names each file and its one symbol, for the loader and for us.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../registry/store.h)
file(STRINGS ../registry/store.h line REGEX "^#define SLEET_MODULE_VERSION ")
string(REGEX MATCH "[0-9]+" version "${line}")

# Makes the module sleet_<name> from the folder <name>, and sleet_<name>_objects for tests. The
# libraries that it needs follow the name.
function(sleet_add_module name)
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
    add_library(sleet_${name}_objects OBJECT ${sources})
    target_link_libraries(sleet_${name}_objects PUBLIC ${ARGN})

    set(map ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
    file(CONFIGURE OUTPUT ${map} CONTENT "{ global: sleet_${name}_store_${version}; local: *; };\n")
    add_library(sleet_${name} MODULE)
    target_link_libraries(sleet_${name} PRIVATE sleet_${name}_objects)
    set_target_properties(sleet_${name} PROPERTIES
        PREFIX "" SUFFIX "" OUTPUT_NAME libsleet-${name}.so.${version}
        LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:sleet> LINK_DEPENDS ${map})
    # nodelete: a hung look-up's thread and the TLS library's exit hooks outlive any dlclose.
    target_link_options(sleet_${name} PRIVATE LINKER:--version-script=${map} LINKER:-z,nodelete)
    if(SLEET_INSTALL)
        install(TARGETS sleet_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
    endif()
endfunction()

if(SLEET_BUILD_ETCD)
    sleet_add_module(etcd sleet_module_base)
endif()
if(SLEET_BUILD_KUBERNETES)
    sleet_add_module(kubernetes sleet_module_base)
endif()
if(SLEET_BUILD_POSTGRESQL_REGISTRY)
    sleet_require(sleet_libpq libpq>=10 libpq-dev libpq-devel
                  "Or pass -DSLEET_BUILD_POSTGRESQL_REGISTRY=OFF.")
    sleet_add_module(postgresql sleet_module_common PkgConfig::sleet_libpq)
endif()
if(SLEET_BUILD_REDIS)
    set(way_out "Or pass -DSLEET_BUILD_REDIS=OFF.")
    sleet_require(sleet_hiredis hiredis>=0.14 libhiredis-dev hiredis-devel ${way_out})
    sleet_require(sleet_openssl openssl>=1.1.1 libssl-dev openssl-devel ${way_out})
    sleet_add_module(redis sleet_module_common PkgConfig::sleet_hiredis PkgConfig::sleet_openssl)
endif()
