# Installing, and the .deb.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries go, below the prefix")
include(GNUInstallDirs)

set(generated)
foreach(pair man:nspan.1 bash:nspan.bash zsh:_nspan)
  string(REPLACE ":" ";" pair ${pair})
  list(GET pair 0 what)
  list(GET pair 1 file)
  add_custom_command(OUTPUT ${file} COMMAND nspan generate ${what} > ${file} DEPENDS nspan)
  list(APPEND generated ${file})
endforeach()
add_custom_target(manuals ALL DEPENDS ${generated})

set(share ${CMAKE_INSTALL_DATADIR})
install(TARGETS nspan COMPONENT program)
install(FILES ${PROJECT_BINARY_DIR}/nspan.1 DESTINATION ${share}/man/man1 COMPONENT program)
install(FILES ${PROJECT_BINARY_DIR}/nspan.bash DESTINATION ${share}/bash-completion/completions
        RENAME nspan COMPONENT program)
install(FILES ${PROJECT_BINARY_DIR}/_nspan DESTINATION ${share}/zsh/vendor-completions
        COMPONENT program)
install(FILES README.md CONTRIBUTING.md LICENSE DESTINATION ${share}/doc/nspan COMPONENT program)
install(DIRECTORY docs examples DESTINATION ${share}/doc/nspan USE_SOURCE_PERMISSIONS
        COMPONENT program)

file(RELATIVE_PATH PC_PREFIX /prefix/${CMAKE_INSTALL_LIBDIR}/pkgconfig /prefix)
configure_file(cmake/nspan.pc.in nspan.pc @ONLY)
install(TARGETS libnspan COMPONENT library)
install(FILES include/nspan.h TYPE INCLUDE COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/nspan.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT library)

# nspan-mpi is tied to the MPI that it was built with, so the packages leave it out.
if(TARGET nspan-mpi)
  install(TARGETS nspan-mpi COMPONENT mpi)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Where the time went in NVIDIA Nsight captures")
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The nspan authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps sees the functions that are called, but not the options that are passed to them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libsqlite3-0 (>= ${OLDEST_SQLITE})")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL program library)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_STRIP_FILES ON)
include(CPack)
