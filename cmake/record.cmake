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

option(NSPAN_RECORD_CUDA "Let `nspan record` trace CUDA, if CUPTI's headers are found" ON)
find_path(CUDA_HEADERS cuda.h HINTS ${cuda_roots} PATH_SUFFIXES include)
find_path(CUPTI_HEADERS cupti.h HINTS ${cuda_roots} PATH_SUFFIXES include extras/CUPTI/include)
set(records_cuda 0)
if(NSPAN_RECORD_CUDA AND CUDA_HEADERS AND CUPTI_HEADERS)
  # Headers before CUDA 12, or an incomplete set, must not fail the build.
  include(CheckCSourceCompiles)
  set(CMAKE_REQUIRED_FLAGS "-idirafter \"${CUPTI_HEADERS}\" -idirafter \"${CUDA_HEADERS}\"")
  check_c_source_compiles("#include <cupti.h>\nCUpti_ActivityKernel9 k; int main(void) {}"
                          CUPTI_HEADERS_WORK)
  unset(CMAKE_REQUIRED_FLAGS)
  if(CUPTI_HEADERS_WORK)
    set(records_cuda 1)
  endif()
endif()

# They come last, as they may lie in /usr/include, beside those of a newer C library than ours.
function(use_cuda_headers target)
  target_compile_options(${target} PRIVATE -idirafter${CUPTI_HEADERS} -idirafter${CUDA_HEADERS})
endfunction()

if(records_cuda)
  file(GLOB cuda_sources CONFIGURE_DEPENDS src/record/inject/cuda/*.c)
  target_sources(nspan-record PRIVATE ${cuda_sources} src/record/gpu_query.c)
  use_cuda_headers(nspan-record)
else()
  message(NOTICE "Without CUPTI's headers, `nspan record` will lack CUDA. Set CUDA_HOME to have it.")
endif()
set_source_files_properties(src/record/request.c PROPERTIES
  COMPILE_DEFINITIONS NSPAN_RECORDS_CUDA=${records_cuda})

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(src/record/child.c PROPERTIES
  COMPILE_DEFINITIONS "NSPAN_BIN_TO_LIB=\"${bin_to_lib}\"")
if(SKBUILD)
  install(TARGETS nspan-record LIBRARY DESTINATION nspan/bin COMPONENT python)
else()
  install(TARGETS nspan-record LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT program)
endif()
