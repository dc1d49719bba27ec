# The test builds its own programs, which have no sanitizer's runtime.
if(NOT SLEET_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    sleet_add_script_test(compatibility compatibility.sh)
endif()
