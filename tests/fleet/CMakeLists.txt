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

if(NOT TARGET sleet_etcd)
    return()
endif()

add_library(sleet_fleet_support STATIC support/cluster.c support/proxy.c)
target_link_libraries(sleet_fleet_support PUBLIC sleet_test_support)
target_compile_definitions(sleet_fleet_support PRIVATE
    ETCD_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/etcd.sh")

foreach(name format store network)
    sleet_add_test(etcd_${name} ${name}_test.c support/stores.c
                   LIBRARIES sleet_etcd_objects sleet_fleet_support)
endforeach()

add_executable(fleet_holder support/holder.c)
target_link_libraries(fleet_holder PRIVATE sleet::sleet Threads::Threads)
sleet_add_test(etcd_faults faults_test.c support/holders.c LIBRARIES sleet_fleet_support)
target_compile_definitions(test_etcd_faults PRIVATE HOLDER_PROGRAM="$<TARGET_FILE:fleet_holder>")
add_dependencies(test_etcd_faults fleet_holder sleet_etcd)

sleet_add_script_test(etcd_access access_test.sh)
sleet_add_script_test(operations_etcd commands_test.sh etcd)
sleet_label_fleet(etcd_store etcd_network etcd_faults etcd_access operations_etcd)
