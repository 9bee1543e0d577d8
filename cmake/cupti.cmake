# CUPTI is loaded at run time, so building needs none of it. A packager can name one more place.
set(NSPAN_CUPTI_DIR "" CACHE PATH "A folder in which to look for libcupti at run time")
set_source_files_properties(src/cupti/library.c PROPERTIES
  COMPILE_DEFINITIONS "NSPAN_CUPTI_DIR=\"${NSPAN_CUPTI_DIR}\"")
