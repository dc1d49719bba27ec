# Installs the library and what goes with it. The programs and the modules install themselves.

# `cmake --install --component sleet_library` installs just what is named here.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME sleet_library)
install(DIRECTORY core/include/ TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

# ---- The CMake package ---------------------------------------------------------------------------

include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/sleet)
target_link_directories(sleet_static INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_LIBDIR}>)

# An export set each: only the static library needs its dependencies' development files.
foreach(library sleet sleet_static)
    install(TARGETS ${library} EXPORT ${library} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(EXPORT ${library} NAMESPACE sleet:: FILE ${library}-targets.cmake
            DESTINATION ${package_directory})
endforeach()
write_basic_package_version_file(sleet-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/sleet-config.cmake ${PROJECT_BINARY_DIR}/sleet-config-version.cmake
        DESTINATION ${package_directory})

# ---- pkg-config ----------------------------------------------------------------------------------

string(JOIN " " private_libraries ${sleet_hwloc_LDFLAGS} -pthread -l${CMAKE_DL_LIBS})
configure_file(cmake/install-pkg-config.cmake.in install-pkg-config.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/install-pkg-config.cmake)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME Unspecified)

# ---- Shell completion ----------------------------------------------------------------------------

if(SLEET_BUILD_COMMANDS)
    set(SLEET_ZSH_DIRECTORY ${CMAKE_INSTALL_DATADIR}/zsh/site-functions
        CACHE STRING "Where zsh's completion is installed")
    install(FILES cli/completion/sleet.zsh DESTINATION ${SLEET_ZSH_DIRECTORY} RENAME _sleet)

    # These two shells load a file by the name of the command.
    foreach(command sleet sleet-stress)
        install(FILES cli/completion/sleet.bash RENAME ${command}
                DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
        install(FILES cli/completion/sleet.fish RENAME ${command}.fish
                DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
    endforeach()
endif()
