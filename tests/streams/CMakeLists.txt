# These need nothing of the kernel that qemu-user lacks.
set(portable order scales ahead explain damage)
foreach(name IN LISTS portable ITEMS members shutdown)
    sleet_add_test(streams_${name} ${name}.c LIBRARIES sleet_test_rig sleet_objects)
    if(name IN_LIST portable)
        set_tests_properties(streams_${name} PROPERTIES LABELS portable)
    endif()
endforeach()

if(NOT SLEET_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    sleet_add_script_test(streams_build build.sh)
endif()
