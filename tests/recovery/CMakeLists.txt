foreach(name ownership accidents damage rights)
    sleet_add_test(recovery_${name} ${name}.c rounds.c LIBRARIES sleet_test_rig sleet_objects)
endforeach()
target_link_options(test_recovery_ownership PRIVATE LINKER:--wrap=fcntl)
