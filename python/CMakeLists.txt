# The contents of the wheel: the extension module and the command. Built by `pip install .`.
if(NOT SKBUILD_PROJECT_VERSION VERSION_EQUAL PROJECT_VERSION)
  message(FATAL_ERROR "pyproject.toml and CMakeLists.txt give different versions")
endif()

# Adds mercer._core as a target and a component. Further arguments are nanobind's.
function(mercer_add_module target)
  file(GLOB sources CONFIGURE_DEPENDS bindings/*.cc)
  nanobind_add_module(${target} NB_SUPPRESS_WARNINGS ${ARGN} ${sources})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME _core UNITY_BUILD ${MERCER_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${target} PRIVATE mercer Threads::Threads)
  target_link_options(${target} PRIVATE
    $<$<PLATFORM_ID:Linux>:LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map>)
  install(TARGETS ${target} DESTINATION mercer COMPONENT ${target} EXCLUDE_FROM_ALL)
endfunction()

if(MERCER_KIT)
  # The portable wheels are for Pythons that may not run here, so nanobind is told of their headers.
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_library(Python::Module INTERFACE IMPORTED)
  add_library(Python::SABIModule INTERFACE IMPORTED)
  set(SKBUILD_SOABI cpython-311-${MERCER_MACHINE}-linux-gnu)
  find_package(nanobind REQUIRED CONFIG)

  set(Python_VERSION 3.11)
  set(Python_INCLUDE_DIRS ${MERCER_KIT}/usr/include/python3.11 ${MERCER_KIT}/usr/include)
  mercer_add_module(_core)
  set(Python_VERSION 3.13)
  set(Python_INCLUDE_DIRS ${MERCER_KIT}/usr/include/python3.13 ${MERCER_KIT}/usr/include)
  mercer_add_module(_core_abi3 STABLE_ABI)
  # nanobind uses stderr, which the limited Python.h does not declare.
  target_compile_options(nanobind-static-abi3 PUBLIC -includestdio.h PRIVATE -w)
  install(DIRECTORY ${MERCER_KIT}/licenses DESTINATION ${SKBUILD_METADATA_DIR}
          COMPONENT licences EXCLUDE_FROM_ALL)
else()
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(nanobind REQUIRED CONFIG)
  mercer_add_module(_core)
endif()
target_compile_options(nanobind-static PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-w>)

# For _tbb.py. A oneTBB that was built from source is linked statically, and clashes with no other.
if(TBB_FOUND)
  set(tbb_release ${CMAKE_CURRENT_BINARY_DIR}/tbb_release.txt)
  file(GENERATE OUTPUT ${tbb_release} CONTENT "${TBB_VERSION}\n")
  install(FILES ${tbb_release} DESTINATION mercer COMPONENT _core EXCLUDE_FROM_ALL)
endif()
install(TARGETS mercer_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT command EXCLUDE_FROM_ALL)
if(TARGET mercer_mpi)
  install(TARGETS mercer_mpi DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT mpi EXCLUDE_FROM_ALL)
endif()
