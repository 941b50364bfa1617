# The installed binary gets its own copy of the toolchain's libraries, so that it needs nothing from the checkout.
install(CODE "set(CMAKE_OBJDUMP \"${CMAKE_OBJDUMP}\")")
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:driftd>" RESOLVED_DEPENDENCIES_VAR libraries
       POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/")
  file(INSTALL ${libraries} DESTINATION "${CMAKE_INSTALL_PREFIX}/lib/driftd" FOLLOW_SYMLINK_CHAIN)
  file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/driftd" NEW_RPATH "$ORIGIN/../lib/driftd")
]])
install(DIRECTORY systemd/ DESTINATION lib/systemd/system)
