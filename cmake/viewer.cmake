# The viewer: its server, and the files of web/ as C arrays. The build runs this same file as a
# script to write those.
if(CMAKE_SCRIPT_MODE_FILE)
  file(GLOB names RELATIVE "${WEB}" "${WEB}/*.*")
  set(number 0)
  foreach(name ${names})
    file(READ "${WEB}/${name}" hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(APPEND arrays "static const unsigned char file${number}[] = {${bytes}};\n")
    string(APPEND rows "    {\"${name}\", file${number}, sizeof file${number}},\n")
    math(EXPR number "${number} + 1")
  endforeach()
  file(WRITE "${OUTPUT}"
       "#include \"server/assets.h\"\n${arrays}const struct asset assets[] = {\n${rows}    {0}};\n")
  return()
endif()

pkg_check_modules(HTTP REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.71)
file(GLOB server_sources CONFIGURE_DEPENDS src/server/*.c)
file(GLOB web_files CONFIGURE_DEPENDS web/*.*)
set(embedded_files ${PROJECT_BINARY_DIR}/assets.c)
add_custom_command(
  OUTPUT ${embedded_files}
  COMMAND ${CMAKE_COMMAND} -DWEB=${PROJECT_SOURCE_DIR}/web -DOUTPUT=${embedded_files}
          -P ${CMAKE_CURRENT_LIST_FILE}
  DEPENDS ${web_files} ${CMAKE_CURRENT_LIST_FILE}
  VERBATIM)
target_sources(cli PRIVATE ${server_sources} ${embedded_files})
target_link_libraries(cli PUBLIC PkgConfig::HTTP)
