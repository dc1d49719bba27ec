# Tests with the label `kubernetes` need kube-apiserver: see apiserver.sh. Each starts its own.
if(NOT TARGET sleet_kubernetes)
    return()
endif()

add_library(sleet_kubernetes_support OBJECT apiserver.c)
target_link_libraries(sleet_kubernetes_support PUBLIC sleet_fleet_support)
target_compile_definitions(sleet_kubernetes_support PRIVATE
    APISERVER_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/apiserver.sh" PUBLIC
    SAMPLE="${CMAKE_CURRENT_SOURCE_DIR}/leases-v1.json")

foreach(name format store faults sharing)
    sleet_add_test(kubernetes_${name} ${name}_test.c
                   LIBRARIES sleet_kubernetes_support sleet_kubernetes_objects)
    add_dependencies(test_kubernetes_${name} sleet_kubernetes fleet_holder)
endforeach()
set_tests_properties(kubernetes_store kubernetes_faults kubernetes_sharing PROPERTIES
    LABELS kubernetes SKIP_RETURN_CODE 77)

sleet_add_script_test(kubernetes_commands commands_test.sh)
if(TEST kubernetes_commands)
    set_property(TEST kubernetes_commands APPEND PROPERTY LABELS kubernetes)
endif()
