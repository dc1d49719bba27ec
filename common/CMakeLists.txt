# What sleet, sleet-server, sleet-stress and sleet-bench share.
sleet_require(sleet_cli_jansson jansson>=2.12 libjansson-dev jansson-devel
              "Or pass -DSLEET_BUILD_COMMANDS=OFF -DSLEET_BUILD_BENCH=OFF.")

file(GLOB parts CONFIGURE_DEPENDS *.c)
add_library(sleet_common STATIC ${parts})
target_include_directories(sleet_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(sleet_common PUBLIC sleet::sleet PkgConfig::sleet_cli_jansson m)
