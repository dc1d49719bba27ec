sleet_add_test(arch_commit commit.c)
set_tests_properties(arch_commit PROPERTIES LABELS portable)
