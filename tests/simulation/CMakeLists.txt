# ThreadSanitizer has nothing to see in one real thread, and cannot follow its coroutines.
if(SLEET_SANITIZE MATCHES thread)
    return()
endif()

# The library's own sources, less those that seams/ stands in for.
get_target_property(core_sources sleet_objects SOURCES)
list(FILTER core_sources EXCLUDE REGEX
     "/core/(base/affinity|base/system_clock|base/thread|lanes/topology)\\.c$")
file(GLOB own_sources CONFIGURE_DEPENDS *.c seams/*.c)

add_library(simulated_host INTERFACE)
target_include_directories(simulated_host INTERFACE . seams)
target_link_libraries(simulated_host INTERFACE sleet_internals)
target_compile_definitions(simulated_host INTERFACE SLEET_LATCH_COPIES=4 SLEET_MODULE_DIRECTORY="")
# Fortified calls go by other names than those wrapped, and refuse a jump to another stack.
target_compile_options(simulated_host INTERFACE -U_FORTIFY_SOURCE)
target_compile_options(simulated_host INTERFACE
    "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/seams/mutation.h"
    "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/seams/inline.h")
foreach(function clock_gettime close fcntl fdatasync fsync getpid getrandom linkat mmap munmap openat pread
                 pthread_getspecific pthread_setspecific pwrite scandir)
    target_link_options(simulated_host INTERFACE LINKER:--wrap=${function})
endforeach()

add_library(simulator OBJECT ${own_sources})
target_link_libraries(simulator PUBLIC simulated_host)
add_library(simulated_core STATIC ${core_sources})
target_link_libraries(simulated_core PUBLIC simulated_host)
add_executable(sleet-simulation)
target_link_libraries(sleet-simulation PRIVATE simulator simulated_core)

add_test(NAME simulation COMMAND sleet-simulation --seeds 500)
sleet_schedule_test(simulation)
sleet_add_script_test(simulation_command command_test.sh)

if(NOT SLEET_SANITIZE) # they would only take longer
    include(mutations.cmake)
endif()
