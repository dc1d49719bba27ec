sleet_add_test(store_shared shared.c)
target_link_options(test_store_shared PRIVATE LINKER:--wrap=pwrite LINKER:--wrap=fdatasync
                    LINKER:--wrap=pread LINKER:--wrap=fsync)
target_compile_definitions(test_store_shared PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")

sleet_add_test(store_backfill backfill.c)
target_link_options(test_store_backfill PRIVATE LINKER:--wrap=fdatasync)
