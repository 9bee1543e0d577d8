cmake_minimum_required(VERSION 3.16)
project(nspan VERSION 0.1.0 LANGUAGES C)

option(NSPAN_WERROR "Treat warnings as errors" OFF)
set(NSPAN_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O3 -g")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 NSPAN_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wvla
                    -Wmissing-prototypes -Wno-missing-field-initializers)
if(NSPAN_WERROR)
  add_compile_options(-Werror)
endif()
if(NSPAN_SANITIZE)
  add_compile_options(-fsanitize=${NSPAN_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -O1 -g1)
  add_compile_definitions(NSPAN_SANITIZED)
  add_link_options(-fsanitize=${NSPAN_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
set(OLDEST_SQLITE 3.31)
pkg_check_modules(CORE REQUIRED IMPORTED_TARGET glib-2.0>=2.68 sqlite3>=${OLDEST_SQLITE} liblz4
                  libzstd>=1.4.0 zlib jansson>=2.13 yajl>=2.1 libdw>=0.186 libelf)
# Makes it a warning to use what a later GLib added.
add_compile_definitions(GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68
                        GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68)

# Everything but the front ends.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/(cli|server|programs|api)/[^/]*$|/src/record/(inject/|inject/cuda/|convert/)?[^/]*$")
add_library(core STATIC ${core_sources})
target_include_directories(core PUBLIC src include)
target_link_libraries(core PUBLIC PkgConfig::CORE Threads::Threads supc++ m ${CMAKE_DL_LIBS})

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_library(cli STATIC ${cli_sources})
target_link_libraries(cli PUBLIC core)
include(cmake/viewer.cmake)
include(cmake/cupti.cmake)

add_executable(nspan src/programs/nspan.c)
target_link_libraries(nspan cli)

file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.c)
add_library(libnspan SHARED ${api_sources})
target_link_libraries(libnspan PRIVATE core)
if(NOT APPLE)
  target_link_options(libnspan PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/nspan.map)
endif()
set_target_properties(libnspan PROPERTIES OUTPUT_NAME nspan VERSION ${PROJECT_VERSION} SOVERSION 0)

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_executable(nspan-mpi src/programs/nspan_mpi.c)
  target_link_libraries(nspan-mpi cli MPI::MPI_C)
endif()

include(cmake/install.cmake)
include(cmake/record.cmake)
include(cmake/python.cmake)

enable_testing()
add_subdirectory(tests)
