set(way_out "Or pass -DSLEET_BUILD_SERVER=OFF.")
sleet_require(sleet_server_event libevent>=2.1 libevent-dev libevent-devel "${way_out}")
sleet_require(sleet_server_urcu liburcu-memb liburcu-dev userspace-rcu-devel "${way_out}")
sleet_require(sleet_server_systemd libsystemd libsystemd-dev systemd-devel "${way_out}")
sleet_require(sleet_server_json jansson libjansson-dev jansson-devel "${way_out}")
# It has no pkg-config file.
find_library(SLEET_HTTP_PARSER http_parser)
if(NOT SLEET_HTTP_PARSER)
    message(FATAL_ERROR "sleet needs http_parser: install libhttp-parser-dev (Debian, Ubuntu) or "
                        "http-parser-devel (Fedora). ${way_out}")
endif()

# Tests link these too.
file(GLOB parts CONFIGURE_DEPENDS */*.c)
add_library(sleet_server_parts STATIC ${parts})
target_include_directories(sleet_server_parts PUBLIC .)
target_link_libraries(sleet_server_parts PUBLIC
    sleet_common PkgConfig::sleet_server_event PkgConfig::sleet_server_urcu
    PkgConfig::sleet_server_systemd PkgConfig::sleet_server_json ${SLEET_HTTP_PARSER}
    Threads::Threads)

add_executable(sleet-server main.c supervisor.c)
target_link_libraries(sleet-server PRIVATE sleet_server_parts)
install(TARGETS sleet-server)
