# Each dependency comes from the system where it is installed, as zlib and iconv must be. Only a
# missing one is fetched, at a pinned release, and linked statically.
# FETCHCONTENT_SOURCE_DIR_<NAME> names a local copy instead.
include(FetchContent)

# Sets <name>_SOURCE_DIR without adding the sources to the build.
macro(mercer_fetch name repository tag)
  message(STATUS "${name} is not installed: using ${repository} ${tag}")
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag}
                       GIT_SHALLOW ON GIT_SUBMODULES "" SOURCE_SUBDIR not-built)
  FetchContent_MakeAvailable(${name})
endmacro()

# Builds what is linked and installs nothing. Further arguments are the project's OPTION=VALUE.
function(mercer_fetch_library name repository tag)
  mercer_fetch(${name} ${repository} ${tag})
  set(BUILD_SHARED_LIBS OFF)
  set(CMAKE_POLICY_DEFAULT_CMP0048 NEW)  # project() sets the version variables.
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)  # A variable overrides an option of the same name.
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)  # CMake 4 refuses projects that ask for less.
  foreach(setting IN LISTS ARGN)
    string(REGEX MATCH "^([^=]+)=(.*)$" setting "${setting}")
    set(${CMAKE_MATCH_1} ${CMAKE_MATCH_2})
  endforeach()
  add_subdirectory(${${name}_SOURCE_DIR} ${${name}_BINARY_DIR} EXCLUDE_FROM_ALL SYSTEM)
endfunction()

function(mercer_header_library target directory)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${directory})
endfunction()

function(mercer_fetch_headers name repository tag target subdirectory)
  mercer_fetch(${name} ${repository} ${tag})
  mercer_header_library(${target} ${${name}_SOURCE_DIR}/${subdirectory})
endfunction()

# Makes mercer::<name> of headers that come with no CMake package.
function(mercer_find_headers name header repository tag subdirectory)
  string(TOUPPER ${name}_INCLUDE_DIR folder)
  find_path(${folder} ${header})
  if(${folder})
    mercer_header_library(mercer::${name} ${${folder}})
  else()
    mercer_fetch_headers(${name} ${repository} ${tag} mercer::${name} ${subdirectory})
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED)

find_package(hwy 1.0.3 QUIET)
if(NOT hwy_FOUND)
  mercer_fetch_library(hwy google/highway 1.0.3 HWY_ENABLE_CONTRIB=OFF HWY_ENABLE_EXAMPLES=OFF
                       HWY_ENABLE_TESTS=OFF BUILD_TESTING=OFF)
  add_library(hwy::hwy ALIAS hwy)
endif()

find_package(TBB 2021.8 QUIET)
if(NOT TBB_FOUND)
  mercer_fetch_library(tbb uxlfoundation/oneTBB v2021.8.0 TBB_TEST=OFF TBB_STRICT=OFF
                       TBBMALLOC_BUILD=OFF)
endif()

find_package(fmt 9 QUIET)
if(NOT fmt_FOUND)
  mercer_fetch_library(fmt fmtlib/fmt 9.1.0)
endif()

find_package(LibArchive 3.4 QUIET)
if(NOT LibArchive_FOUND)
  # It reads each compressed format whose library (bzip2, liblzma, zstd) is installed.
  mercer_fetch_library(libarchive libarchive/libarchive v3.6.2 ENABLE_TEST=OFF ENABLE_TAR=OFF
                       ENABLE_CPIO=OFF ENABLE_CAT=OFF ENABLE_WERROR=OFF ENABLE_OPENSSL=OFF
                       ENABLE_LIBXML2=OFF ENABLE_EXPAT=OFF ENABLE_ACL=OFF ENABLE_INSTALL=OFF)
  FetchContent_GetProperties(libarchive)
  mercer_header_library(LibArchive::LibArchive ${libarchive_SOURCE_DIR}/libarchive)
  target_link_libraries(LibArchive::LibArchive INTERFACE archive_static)
endif()
target_link_libraries(LibArchive::LibArchive INTERFACE ${MERCER_CODECS})  # See Portable.cmake.

find_package(FastFloat QUIET)
if(NOT FastFloat_FOUND)
  mercer_fetch_headers(fast_float fastfloat/fast_float v3.9.0 FastFloat::fast_float include)
endif()

find_package(nlohmann_json 3.11 QUIET)
if(NOT nlohmann_json_FOUND)
  mercer_fetch_headers(json nlohmann/json v3.11.2 nlohmann_json::nlohmann_json include)
endif()

find_path(UTF8PROC_INCLUDE_DIR utf8proc.h)
find_library(UTF8PROC_LIBRARY utf8proc)
if(UTF8PROC_INCLUDE_DIR AND UTF8PROC_LIBRARY)
  mercer_header_library(mercer::utf8proc ${UTF8PROC_INCLUDE_DIR})
  target_link_libraries(mercer::utf8proc INTERFACE ${UTF8PROC_LIBRARY})
else()
  mercer_fetch_library(utf8proc JuliaStrings/utf8proc v2.8.0 UTF8PROC_INSTALL=OFF)
  add_library(mercer::utf8proc ALIAS utf8proc)
endif()

mercer_find_headers(xxhash xxhash.h Cyan4973/xxHash v0.8.1 .)
mercer_find_headers(date date/date.h HowardHinnant/date v3.0.1 include)
mercer_find_headers(protozero protozero/pbf_writer.hpp mapbox/protozero v1.7.1 include)

# Chart.js draws the plots of the HTML pages. Its repository holds no built copy, but a release does.
if(NOT MERCER_FUZZ)
  find_file(MERCER_CHARTJS chart.min.js PATH_SUFFIXES share/javascript/chart.js
            DOC "Chart.js 3, built for browsers")
  if(NOT MERCER_CHARTJS)
    set(release https://github.com/chartjs/Chart.js/releases/download/v3.9.1/chart.js-3.9.1.tgz)
    message(STATUS "Chart.js is not installed: using ${release}")
    FetchContent_Declare(chartjs URL ${release} DOWNLOAD_EXTRACT_TIMESTAMP OFF
      URL_HASH SHA256=111e0751796f087a51e94dfed910ccfb1278fd30e584a6e48514dba9ae7e72c6)
    FetchContent_MakeAvailable(chartjs)
    set(MERCER_CHARTJS ${chartjs_SOURCE_DIR}/dist/chart.min.js)
  endif()
endif()

if(MERCER_BUILD_CLI)
  find_package(CLI11 2.1 QUIET)
  if(NOT CLI11_FOUND)
    mercer_fetch_headers(cli11 CLIUtils/CLI11 v2.1.2 CLI11::CLI11 include)
  endif()
endif()

if(MERCER_BUILD_TESTS)
  find_package(GTest 1.12 QUIET CONFIG)
  if(NOT GTest_FOUND)
    mercer_fetch_library(googletest google/googletest release-1.12.1)
  endif()
endif()
