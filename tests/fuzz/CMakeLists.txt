# Any other build only describes the sources, so that clang-tidy can read them.
if(NOT MERCER_FUZZ)
  add_library(mercer_fuzz_sources OBJECT EXCLUDE_FROM_ALL cache.cc data.cc model.cc stream.cc)
  target_link_libraries(mercer_fuzz_sources PRIVATE mercer_internal)
  return()
endif()

foreach(reader cache data model stream)
  add_executable(fuzz_${reader} ${reader}.cc)
  target_link_libraries(fuzz_${reader} PRIVATE mercer_internal)
  target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
endforeach()
