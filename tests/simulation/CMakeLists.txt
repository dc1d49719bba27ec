# ThreadSanitizer has nothing to see in one real thread, and cannot follow its coroutines.
if(SLEET_SANITIZE MATCHES thread)
    return()
endif()

# The library's own sources, less those that seams/ stands in for.
get_target_property(core_sources sleet_objects SOURCES)
list(FILTER core_sources EXCLUDE REGEX
     "/core/(base/affinity|base/system_clock|keeper/thread|lanes/topology)\\.c$")
file(GLOB own_sources CONFIGURE_DEPENDS *.c seams/*.c)

add_executable(sleet-simulation ${own_sources} ${core_sources})
target_link_libraries(sleet-simulation PRIVATE sleet_internals)
target_include_directories(sleet-simulation BEFORE PRIVATE . seams)
target_compile_definitions(sleet-simulation PRIVATE SLEET_BATCH_SNAPSHOTS=2)
# Fortified calls go by other names than those wrapped, and refuse a jump to another stack.
target_compile_options(sleet-simulation PRIVATE -U_FORTIFY_SOURCE)
foreach(function close fdatasync fsync getpid linkat openat pread pwrite scandir
                 urcu_bp_register_thread)
    target_link_options(sleet-simulation PRIVATE LINKER:--wrap=${function})
endforeach()

add_test(NAME simulation COMMAND sleet-simulation --seeds 500)
set_tests_properties(simulation PROPERTIES TIMEOUT 300)
sleet_add_script_test(simulation_command command_test.sh)
