set(way_out "Or pass -DSLEET_BUILD_COMMANDS=OFF.")
sleet_require(sleet_cli_jansson jansson>=2.12 libjansson-dev jansson-devel ${way_out})
sleet_require(sleet_zlib zlib zlib1g-dev zlib-devel ${way_out})

# What sleet-stress shares with the sleet command.
add_library(sleet_cli_common STATIC common/arguments.c common/help.c common/json.c common/report.c)
target_include_directories(sleet_cli_common PUBLIC .)
target_link_libraries(sleet_cli_common PUBLIC sleet::sleet PkgConfig::sleet_cli_jansson)

file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
set(table "")
foreach(command IN LISTS commands)
    get_filename_component(name ${command} NAME_WE)
    string(APPEND table "COMMAND(${name})\n")
endforeach()
file(CONFIGURE OUTPUT commands.inc CONTENT "${table}")

# The other folders hold what the subcommands are made of. Tests link them too.
file(GLOB parts CONFIGURE_DEPENDS */*.c)
list(FILTER parts EXCLUDE REGEX "/common/[^/]*$")
list(FILTER parts EXCLUDE REGEX "/input/(no_)?json.c$")
add_library(sleet_cli_parts STATIC ${parts})
target_link_libraries(sleet_cli_parts PUBLIC sleet_cli_common PkgConfig::sleet_zlib Threads::Threads)

pkg_check_modules(sleet_yajl QUIET IMPORTED_TARGET GLOBAL yajl>=2)
if(sleet_yajl_FOUND)
    target_sources(sleet_cli_parts PRIVATE input/json.c)
    target_link_libraries(sleet_cli_parts PUBLIC PkgConfig::sleet_yajl)
else()
    message(STATUS "No yajl 2 (libyajl-dev, yajl-devel): the sleet command will not read JSON files")
    target_sources(sleet_cli_parts PRIVATE input/no_json.c)
endif()

add_executable(sleet_cli main.c)
target_include_directories(sleet_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(sleet_cli PRIVATE sleet_cli_parts)
set_target_properties(sleet_cli PROPERTIES OUTPUT_NAME sleet)
install(TARGETS sleet_cli)
