add_library(sleet_test_host OBJECT host.c)
target_link_libraries(sleet_test_host PUBLIC sleet_test_support)
target_include_directories(sleet_test_host PUBLIC ${PROJECT_SOURCE_DIR}/arch)

# The sanitizers make system calls of their own, and own malloc.
if(NOT SLEET_SANITIZE)
    set(unsanitized sandboxes)
endif()
foreach(name paths descriptors threads mixed ${unsanitized})
    sleet_add_test(guest_${name} ${name}.c LIBRARIES sleet_test_host sleet::sleet)
endforeach()
