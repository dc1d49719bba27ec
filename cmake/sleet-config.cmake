# find_package(sleet) defines sleet::sleet, the shared library, which needs nothing else.
# It also defines sleet::sleet_static where hwloc's development files are found;
# `COMPONENTS static` insists on that.

include(${CMAKE_CURRENT_LIST_DIR}/sleet-targets.cmake)

find_package(PkgConfig QUIET)
find_package(Threads QUIET)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(sleet_hwloc QUIET IMPORTED_TARGET hwloc)
endif()

set(sleet_shared_FOUND TRUE)
set(sleet_static_FOUND FALSE)
if(Threads_FOUND AND sleet_hwloc_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/sleet_static-targets.cmake)
    set(sleet_static_FOUND TRUE)
endif()

foreach(sleet_component IN LISTS sleet_FIND_COMPONENTS)
    if(sleet_FIND_REQUIRED_${sleet_component} AND NOT sleet_${sleet_component}_FOUND)
        set(sleet_FOUND FALSE)
        string(CONCAT sleet_NOT_FOUND_MESSAGE
            "sleet has no component '${sleet_component}' here. There are 'shared' and 'static', "
            "and 'static' needs pkg-config and libhwloc-dev.")
    endif()
endforeach()
