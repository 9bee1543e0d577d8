# The recorder, and the library that it injects into programs.
file(GLOB recorder_sources CONFIGURE_DEPENDS src/record/*.c src/record/convert/*.c)
target_sources(cli PRIVATE ${recorder_sources})

# Code that runs in a program which was built without sanitizers.
function(leave_unsanitized target)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endfunction()

file(GLOB injected_sources CONFIGURE_DEPENDS src/record/inject/*.c)
add_library(nspan-record MODULE ${injected_sources})
leave_unsanitized(nspan-record)
target_include_directories(nspan-record PRIVATE src)
target_link_libraries(nspan-record PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Binding a function at its first call would run the loader inside a signal handler.
target_link_options(nspan-record PRIVATE -Wl,-z,now,-z,nodelete,-z,defs
                    -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/record.map)
add_dependencies(nspan nspan-record)

set(cuda_roots $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda /opt/cuda
    $ENV{CONDA_PREFIX}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(src/record/child.c PROPERTIES
  COMPILE_DEFINITIONS "NSPAN_BIN_TO_LIB=\"${bin_to_lib}\"")
if(SKBUILD)
  install(TARGETS nspan-record LIBRARY DESTINATION nspan/bin COMPONENT python)
else()
  install(TARGETS nspan-record LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT program)
endif()
