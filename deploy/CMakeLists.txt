# systemd looks in lib, whatever the platform's library directory is. The path in the unit is
# settled at installation, where --prefix may still change it.
install(CODE "
    set(bindir \"${CMAKE_INSTALL_BINDIR}\")
    cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
    configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/systemd/sleet-server.service.in\"
                   \"${CMAKE_CURRENT_BINARY_DIR}/sleet-server.service\" @ONLY)")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sleet-server.service DESTINATION lib/systemd/system)

install(FILES systemd/server.conf systemd/share.conf
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples/systemd)
install(DIRECTORY kubernetes DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
