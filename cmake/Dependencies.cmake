# What the library itself needs, and a way for the other parts to ask for theirs.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# Makes the target PkgConfig::<name>, or stops with the packages to install.
function(sleet_require name module debian fedora way_out)
    pkg_check_modules(${name} QUIET IMPORTED_TARGET GLOBAL ${module})
    if(NOT ${name}_FOUND)
        message(FATAL_ERROR "sleet needs ${module}: install ${debian} (Debian, Ubuntu) or "
                            "${fedora} (Fedora). ${way_out}")
    endif()
endfunction()

sleet_require(sleet_ck ck libck-dev ck-devel "")
sleet_require(sleet_hwloc hwloc>=2.1 libhwloc-dev hwloc-devel "")
