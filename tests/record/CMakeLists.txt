# The programs that the tests of `nspan record` run. Like a user's, they have no frame pointers.
function(settle_subject name)
  leave_unsanitized(${name})
  target_compile_options(${name} PRIVATE -O1 -fomit-frame-pointer)
  target_link_libraries(${name} Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(test_programs ${name})
endfunction()

function(add_subject name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  settle_subject(${name})
endfunction()

function(add_subject_library name source)
  add_library(${name} SHARED EXCLUDE_FROM_ALL ${source})
  settle_subject(${name})
endfunction()

add_subject(host_subject host_subject.c)
add_subject(static_subject host_subject.c)
target_link_options(static_subject PRIVATE -static)

find_path(NVTX_HEADERS nvtx3/nvToolsExt.h HINTS ${cuda_roots} PATH_SUFFIXES include)
if(NVTX_HEADERS)
  include_directories(SYSTEM ${NVTX_HEADERS})
  add_subject(nvtx_subject nvtx_subject.c)
  add_subject_library(nvtx_module nvtx_module.c)
endif()
