# systemd looks in lib, whatever the platform's library directory is. The path in the unit is
# settled at installation, where --prefix may still change it.
install(DIRECTORY DESTINATION lib/systemd/system)
install(CODE "
    set(bindir \"${CMAKE_INSTALL_BINDIR}\")
    cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
    set(unit \"\${CMAKE_INSTALL_PREFIX}/lib/systemd/system/sleet-server.service\")
    configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/systemd/sleet-server.service.in\"
                   \"\$ENV{DESTDIR}\${unit}\" @ONLY NO_SOURCE_PERMISSIONS)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${unit}\")")

install(FILES systemd/server.conf systemd/share.conf
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples/systemd)
install(DIRECTORY kubernetes DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
