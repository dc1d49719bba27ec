sleet_add_test(ids_text text_test.c)
sleet_add_test(ids_time time_test.c)
sleet_add_test(ids_layout layout_test.c)
sleet_add_test(ids_parts parts_test.c)
sleet_add_test(ids_shard shard_test.c)

if(SLEET_BUILD_COMMANDS)
    sleet_add_test(ids_input input_test.c LIBRARIES sleet_cli_parts)
    # Named first, no_json.c is linked in the place of the archive's json.c.
    sleet_add_test(ids_no_json no_json_test.c ${PROJECT_SOURCE_DIR}/cli/input/no_json.c
                   LIBRARIES sleet_cli_parts)
    sleet_add_test(ids_sorter sorter_test.c LIBRARIES sleet_cli_parts)
endif()
sleet_add_script_test(ids_commands commands.sh)
sleet_add_script_test(ids_verify verify.sh)
sleet_add_script_test(ids_exports exports.sh)
sleet_add_script_test(ids_backfill backfill.sh)

if(SLEET_BUILD_COMMANDS AND NOT CMAKE_CROSSCOMPILING)
    add_executable(example_fake_clock ${PROJECT_SOURCE_DIR}/docs/examples/fake_clock.c)
    target_link_libraries(example_fake_clock PRIVATE sleet::sleet)
    sleet_add_script_test(ids_manual manual.sh)
endif()
