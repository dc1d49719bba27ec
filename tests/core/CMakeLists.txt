set(wrapped clock_gettime clock_nanosleep pwrite fdatasync)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)

add_library(sleet_test_rig OBJECT rig.c fake_time.c fake_disk.c)
target_link_libraries(sleet_test_rig PUBLIC sleet_test_support sleet_objects)
target_link_options(sleet_test_rig INTERFACE ${wrapped})
target_compile_definitions(sleet_test_rig PUBLIC SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")

# These need nothing of the kernel that qemu-user lacks.
set(portable options geometry topology lanes mint clocks record disk migrate statistics
             times manual latch)
foreach(name IN LISTS portable ITEMS duplicates forks hosts local stopping overload
                                       runs share segments namespaces)
    sleet_add_test(core_${name} ${name}.c LIBRARIES sleet_test_rig sleet_objects)
    if(name IN_LIST portable)
        set_tests_properties(core_${name} PROPERTIES LABELS portable)
    endif()
endforeach()

target_link_options(test_core_migrate PRIVATE LINKER:--wrap=renameat)

# The sanitizers make system calls of their own, and own malloc.
if(NOT SLEET_SANITIZE)
    sleet_add_test(core_quiet quiet.c LIBRARIES sleet::sleet)

    add_library(test_plugin MODULE plugin.c)
    target_link_libraries(test_plugin PRIVATE sleet::sleet_static)
    sleet_add_test(core_plugins plugins.c LIBRARIES ${CMAKE_DL_LIBS})
    target_compile_definitions(test_core_plugins PRIVATE PLUGIN="$<TARGET_FILE:test_plugin>")
    add_dependencies(test_core_plugins test_plugin)
endif()

sleet_add_script_test(core_commands commands.sh)
if(NOT CMAKE_CROSSCOMPILING)
    sleet_add_script_test(core_defaults defaults.sh)
endif()
