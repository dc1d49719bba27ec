# Tests with the label `fleet` need etcd or promtool: see scripts/test-tools.sh, and etcd.sh.
function(sleet_label_fleet)
    foreach(name IN LISTS ARGN)
        if(TEST ${name})
            set_property(TEST ${name} APPEND PROPERTY LABELS fleet)
        endif()
    endforeach()
endfunction()

sleet_add_test(metrics metrics_test.c LIBRARIES sleet::sleet)
sleet_add_script_test(prometheus prometheus_test.sh)
sleet_label_fleet(prometheus)
sleet_add_script_test(operations_directory commands_test.sh directory)
if(SLEET_BUILD_COMMANDS)
    sleet_add_test(doctor doctor_test.c LIBRARIES sleet_cli_parts)
endif()

if(NOT TARGET sleet_module_base)
    return()
endif()

add_executable(fleet_holder support/holder.c)
target_link_libraries(fleet_holder PRIVATE sleet::sleet Threads::Threads)

# Each program brings its kind of registry: see support/cluster.h.
file(GLOB suites CONFIGURE_DEPENDS common/*.c)
add_library(sleet_fleet_support STATIC ${suites}
    support/cluster.c support/detour.c support/holders.c support/hosts.c support/proxy.c
    support/stores.c)
target_link_libraries(sleet_fleet_support PUBLIC sleet_test_support sleet_static sleet_module_base)
# A sanitizer makes the dlopen of a module itself, and so follows only the older kind of run path.
target_link_options(sleet_fleet_support INTERFACE LINKER:--disable-new-dtags)
target_compile_definitions(sleet_fleet_support PRIVATE HOLDER_PROGRAM="$<TARGET_FILE:fleet_holder>")

sleet_add_test(store_contract directory_test.c LIBRARIES sleet_fleet_support)

if(NOT TARGET sleet_etcd)
    return()
endif()

add_library(sleet_etcd_support OBJECT support/etcd.c)
target_link_libraries(sleet_etcd_support PUBLIC sleet_fleet_support)
target_compile_definitions(sleet_etcd_support PRIVATE
    ETCD_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/etcd.sh")

foreach(name format store network guest)
    sleet_add_test(etcd_${name} ${name}_test.c LIBRARIES sleet_etcd_support sleet_etcd_objects)
endforeach()
if(SLEET_SANITIZE)
    target_compile_definitions(test_etcd_guest PRIVATE SLEET_SANITIZED)
endif()

# One program in several parts, since each mostly sleeps.
add_executable(test_etcd_faults faults_test.c)
target_link_libraries(test_etcd_faults PRIVATE sleet_etcd_support sleet_etcd_objects)
add_dependencies(test_etcd_faults sleet_etcd fleet_holder)
foreach(part common sharing *leader* *outage* *storm* *deleted*)
    string(REPLACE "*" "" name etcd_faults_${part})
    add_test(NAME ${name} COMMAND test_etcd_faults ${part})
    sleet_schedule_test(${name})
    sleet_label_fleet(${name})
endforeach()

sleet_add_script_test(etcd_access access_test.sh)
sleet_add_script_test(operations_etcd commands_test.sh etcd)
sleet_label_fleet(etcd_store etcd_network etcd_guest etcd_access operations_etcd)
