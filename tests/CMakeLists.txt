pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  return()
endif()

# Each unit/test_*.c is a program. The other files in unit/ are helpers that all of them link.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
file(GLOB unit_helpers CONFIGURE_DEPENDS unit/*.c)
list(FILTER unit_helpers EXCLUDE REGEX "/test_[^/]*$")
add_library(unit_helpers STATIC EXCLUDE_FROM_ALL ${unit_helpers})
target_link_libraries(unit_helpers PUBLIC core PkgConfig::CMOCKA)
target_compile_definitions(unit_helpers PRIVATE SOURCE_ROOT="${PROJECT_SOURCE_DIR}")

add_custom_target(test_programs)
foreach(path ${unit_tests})
  get_filename_component(name ${path} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${path})
  target_link_libraries(${name} unit_helpers)
  add_dependencies(test_programs ${name})
  string(REPLACE "test_" "unit/" label ${name})
  add_test(NAME ${label} COMMAND ${name})
endforeach()
target_link_libraries(test_api libnspan)
target_link_libraries(test_api_arrow libnspan)

# Each tools/*.c is a program that the command-line tests and the benchmarks run.
file(GLOB test_tools CONFIGURE_DEPENDS tools/*.c)
foreach(path ${test_tools})
  get_filename_component(name ${path} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${path})
  target_link_libraries(${name} unit_helpers)
  add_dependencies(test_programs ${name})
endforeach()

# nspan with the new report that docs/architecture.md shows: one more file, and one more row.
file(GENERATE OUTPUT example/reports/list.h CONTENT
     "#include \"${PROJECT_SOURCE_DIR}/src/reports/list.h\"\nREPORTS(copy_reports)\n")
add_executable(nspan_with_example EXCLUDE_FROM_ALL example/copies.c ../src/reports/registry.c
               ../src/programs/nspan.c)
target_include_directories(nspan_with_example BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/example)
target_link_libraries(nspan_with_example cli)
add_dependencies(test_programs nspan_with_example)

add_subdirectory(record)

file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(path ${cli_tests})
  get_filename_component(name ${path} NAME_WE)
  string(REPLACE "test_" "cli/" label ${name})
  add_test(NAME ${label} COMMAND python3 -B -m unittest -v ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set_tests_properties(${label} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "NSPAN_BUILD=${PROJECT_BINARY_DIR};NSPAN_SANITIZE=${NSPAN_SANITIZE}")
endforeach()

# The longest start first, so that no core idles while one of them ends.
set_tests_properties(cli/view_browser PROPERTIES COST 3)
set_tests_properties(cli/install cli/narrowing PROPERTIES COST 2)
set_tests_properties(cli/many cli/nsysrep cli/real cli/why_simulated PROPERTIES COST 1)

if(NSPAN_SANITIZE MATCHES "fuzzer")
  add_custom_target(fuzzers)
  foreach(name fuzz_capture fuzz_selection)
    add_executable(${name} EXCLUDE_FROM_ALL fuzz/${name}.c fuzz/exercise.c)
    target_link_libraries(${name} core -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
  endforeach()
endif()
