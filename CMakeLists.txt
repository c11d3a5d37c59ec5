cmake_minimum_required(VERSION 3.25)
project(mercer VERSION 0.1.0 DESCRIPTION "Kernel machines with a budget and a certificate"
        LANGUAGES CXX)

option(MERCER_BUILD_CLI "Build the mercer command" ${PROJECT_IS_TOP_LEVEL})
option(MERCER_BUILD_TESTS "Build the C++ tests" OFF)
option(MERCER_BUILD_BENCHMARKS "Build the C++ benchmarks" OFF)
option(MERCER_MPI "Build mercer-mpi too, if there is an MPI" ON)
option(MERCER_UNITY "Compile many files as one: faster from scratch, slower to change" ON)
option(MERCER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(MERCER_FUZZ "Build the libFuzzer targets, and only what they need; with Clang" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

if(MERCER_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  # ASan catches a null or stray pointer once it is followed. UBSan's checks on every pointer add
  # half to the compilation, so only the fuzz targets, which read users' files, have them.
  if(NOT MERCER_FUZZ)
    add_compile_options(-fno-sanitize=alignment,null,object-size,pointer-overflow,vptr)
  endif()
  add_link_options(-fsanitize=address,undefined)
endif()
if(MERCER_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)

# After the dependencies, so that one that is built from source keeps its own warnings.
if(NOT MSVC)
  add_compile_options(-Wall -Wextra -Wshadow)
endif()
# Baseline x86-64 cannot fuse a product with a sum. Other CPUs are told not to, so that plain code
# rounds the same everywhere. The SIMD code fuses by name.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-ffp-contract=off)
endif()

add_subdirectory(src)
if(MERCER_BUILD_CLI)
  add_subdirectory(apps)
endif()
if(SKBUILD)
  add_subdirectory(python)
endif()
if(MERCER_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
if(MERCER_BUILD_TESTS OR MERCER_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(MERCER_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT MERCER_FUZZ)
  include(cmake/Install.cmake)
endif()
