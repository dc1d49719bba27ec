# A module of its own, so that a program without etcd never loads libcurl.
set(way_out "Or pass -DSLEET_BUILD_ETCD=OFF.")
sleet_require(sleet_curl libcurl>=7.66 libcurl4-openssl-dev libcurl-devel ${way_out})
sleet_require(sleet_jansson jansson>=2.12 libjansson-dev jansson-devel ${way_out})

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sleet_etcd_objects OBJECT ${sources} ../../base/error.c)
target_include_directories(sleet_etcd_objects PUBLIC ../.. ../../include)
target_link_libraries(sleet_etcd_objects PUBLIC
    PkgConfig::sleet_curl PkgConfig::sleet_jansson Threads::Threads)
set_target_properties(sleet_etcd_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# store.h names the file and its one symbol, for the loader and for us.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../../registry/store.h)
file(STRINGS ../../registry/store.h line REGEX "^#define SLEET_MODULE_VERSION ")
string(REGEX MATCH "[0-9]+" version "${line}")
set(MODULE libsleet-etcd.so.${version})
set(SYMBOL sleet_etcd_store_${version})
file(CONFIGURE OUTPUT module.map CONTENT "{ global: ${SYMBOL}; local: *; };\n")

add_library(sleet_etcd MODULE)
target_link_libraries(sleet_etcd PRIVATE sleet_etcd_objects)
set_target_properties(sleet_etcd PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${MODULE}
    LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:sleet>
    LINK_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/module.map)
# nodelete: libcurl's resolver threads and the TLS library's exit hooks outlive any dlclose.
target_link_options(sleet_etcd PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/module.map LINKER:-z,nodelete)

if(SLEET_INSTALL)
    install(TARGETS sleet_etcd LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
