# Installing, the .deb, and the program for the tarball.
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
install(FILES README.md LICENSE DESTINATION ${share}/doc/nspan COMPONENT program)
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
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL program library)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_STRIP_FILES ON)
include(CPack)

# The same program with every library but the C library linked in. Debian's libmicrohttpd.a refers
# to GnuTLS, which cannot be linked statically; the viewer uses no TLS, so those names get a stub.
pkg_get_variable(HTTP_LIBDIR libmicrohttpd libdir)
execute_process(COMMAND ${CMAKE_NM} -u ${HTTP_LIBDIR}/libmicrohttpd.a OUTPUT_VARIABLE tls ERROR_QUIET)
string(REGEX MATCHALL "gnutls_[a-z0-9_]+" tls "${tls}")
list(REMOVE_DUPLICATES tls)
list(TRANSFORM tls REPLACE ".+" "-Wl,--defsym=\\0=without_tls")
set(archives ${CORE_STATIC_LIBRARIES})
# Only the parts of libdw that open compressed files need the last two, and nspan calls none.
list(REMOVE_ITEM archives m dl pthread bz2 lzma)
add_executable(nspan-static EXCLUDE_FROM_ALL src/programs/nspan.c src/programs/without_tls.c)
add_dependencies(nspan-static cli)
target_include_directories(nspan-static PRIVATE src ${CORE_INCLUDE_DIRS})
set_property(TARGET nspan-static PROPERTY LINK_DEPENDS $<TARGET_FILE:cli> $<TARGET_FILE:core>)
target_link_libraries(nspan-static $<TARGET_FILE:cli> $<TARGET_FILE:core> ${tls} -Wl,-Bstatic
                      microhttpd ${archives} -Wl,-Bdynamic m Threads::Threads ${CMAKE_DL_LIBS})
