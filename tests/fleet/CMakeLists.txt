# Tests with the label `fleet` start a real etcd: see etcd.sh, and scripts/test-tools.sh.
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
set_tests_properties(etcd_store etcd_network PROPERTIES LABELS fleet)
