# The library as the command, the Python module and the tests link it: static, and compiled once.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
if(MERCER_FUZZ)  # The fuzz targets read and predict, but never fit.
  list(FILTER sources INCLUDE REGEX "/src/(compute|comm|data|io|tables|kernels|gram|losses|model)/[^/]*$")
endif()

# What only writes JSON, pages and ONNX is slow to optimise and gains nothing by it, so it is built apart.
set(writes_text "/src/((report|onnx)/[^/]*|[^/]*/[^/]*(json|_page|model_file))\\.cc$")
set(text_sources ${sources})
list(FILTER text_sources INCLUDE REGEX ${writes_text})
list(FILTER sources EXCLUDE REGEX ${writes_text})
add_library(mercer_text OBJECT ${text_sources})
set_target_properties(mercer_text PROPERTIES UNITY_BUILD ${MERCER_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(mercer_text PRIVATE $<$<CONFIG:Release>:-Og>)
if(NOT MERCER_FUZZ)
  include(${PROJECT_SOURCE_DIR}/cmake/PageAssets.cmake)
  mercer_embed_page_assets(mercer_text)
endif()
include(${PROJECT_SOURCE_DIR}/cmake/ArrowReader.cmake)
mercer_embed_arrow_reader(mercer_text)

add_library(mercer STATIC ${sources} $<TARGET_OBJECTS:mercer_text>)
add_library(mercer::mercer ALIAS mercer)
# Position-independent code would otherwise keep GCC from inlining any function that it exports.
target_compile_options(mercer PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
foreach(target mercer mercer_text)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_definitions(${target} PRIVATE MERCER_VERSION="${PROJECT_VERSION}")
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
  target_link_libraries(${target} PRIVATE
    FastFloat::fast_float fmt::fmt hwy::hwy Iconv::Iconv LibArchive::LibArchive mercer::date
    mercer::protozero mercer::utf8proc mercer::xxhash nlohmann_json::nlohmann_json TBB::tbb
    Threads::Threads ZLIB::ZLIB)
endforeach()

# Most of a file's compilation is the same headers and templates again, so neighbouring folders are
# compiled as one. Highway's sources include themselves, and stay apart.
set_target_properties(mercer PROPERTIES UNITY_BUILD ${MERCER_UNITY} UNITY_BUILD_MODE GROUP)
set(groups "libsvm|io|tables" "data|model|gram|kernels|comm|compute"
           "solvers|losses|methods|fit|training|evaluate"
           "lab|transform|tune|frontier|diagnostics|learning|auto")
foreach(source IN LISTS sources)
  file(STRINGS ${source} is_simd REGEX "foreach_target")
  if(is_simd AND MERCER_SANITIZE)  # The rest is built at -Og, but these must run fast.
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -O1)
  endif()
  foreach(folders IN LISTS groups)
    if(NOT is_simd AND source MATCHES "/src/(${folders})/")
      string(REGEX MATCH "^[a-z]+" group ${folders})
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endforeach()

# GCC otherwise leaves an alignment's exponentials one after another, and each waits.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT MERCER_SANITIZE)
  set_source_files_properties(compute/alignments.cc PROPERTIES
    COMPILE_OPTIONS "-fschedule-insns;-fsched-pressure")
endif()

# For the tests and benchmarks, which reach behind the public headers.
add_library(mercer_internal INTERFACE)
target_include_directories(mercer_internal INTERFACE .)
target_link_libraries(mercer_internal INTERFACE mercer fmt::fmt hwy::hwy TBB::tbb)
