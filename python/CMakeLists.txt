# The contents of the wheel: the extension module and the command. Built by `pip install .`.
if(NOT SKBUILD_PROJECT_VERSION VERSION_EQUAL PROJECT_VERSION)
  message(FATAL_ERROR "pyproject.toml and CMakeLists.txt give different versions")
endif()

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cc)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(_core PROPERTIES UNITY_BUILD ${MERCER_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(nanobind-static PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-w>)
target_link_libraries(_core PRIVATE mercer Threads::Threads)
# Export nothing but the module's entry point, so that no other library's symbols can clash.
target_link_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

install(TARGETS _core DESTINATION mercer COMPONENT python EXCLUDE_FROM_ALL)
# For _tbb.py. A oneTBB that was fetched is linked statically, and clashes with no other.
if(TBB_FOUND)
  set(tbb_release ${CMAKE_CURRENT_BINARY_DIR}/tbb_release.txt)
  file(GENERATE OUTPUT ${tbb_release} CONTENT "${TBB_VERSION}\n")
  install(FILES ${tbb_release} DESTINATION mercer COMPONENT python EXCLUDE_FROM_ALL)
endif()
install(TARGETS mercer_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python EXCLUDE_FROM_ALL)
# A wheel for other machines leaves this component out, as it needs this machine's MPI.
if(TARGET mercer_mpi)
  install(TARGETS mercer_mpi DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT mpi EXCLUDE_FROM_ALL)
endif()
