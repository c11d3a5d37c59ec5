# Compiles the Python program that reads Parquet and Arrow into the library, for src/io/arrow_reader.h.
function(mercer_embed_arrow_reader target)
  set(file ${PROJECT_SOURCE_DIR}/src/io/arrow_reader.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} script)
  file(CONFIGURE OUTPUT arrow_reader_script.cc @ONLY CONTENT [[
#include "io/arrow_reader.h"
const std::string_view mercer::io::arrow_reader_script = R"script(@script@)script";
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/arrow_reader_script.cc)
endfunction()
