file(GLOB sources CONFIGURE_DEPENDS *.cc libsvm/*.cc)
add_library(mercer_commands OBJECT ${sources})
set_target_properties(mercer_commands PROPERTIES UNITY_BUILD ${MERCER_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(mercer_commands PUBLIC .)
# As for any user of the library, src is not on the include path.
target_link_libraries(mercer_commands PUBLIC mercer CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
# The command only translates, and these header libraries are slow to optimise.
target_compile_options(mercer_commands PUBLIC $<$<CONFIG:Release>:-O1>)

add_executable(mercer_cli entry/plain.cc)
set_target_properties(mercer_cli PROPERTIES OUTPUT_NAME mercer)
target_link_libraries(mercer_cli PRIVATE mercer_commands)

# A program of its own, so that mercer starts as quickly, and runs where there is no MPI.
if(MERCER_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()
if(MERCER_MPI AND MPI_CXX_FOUND)
  add_executable(mercer_mpi entry/mpi.cc)
  set_target_properties(mercer_mpi PROPERTIES OUTPUT_NAME mercer-mpi INSTALL_RPATH_USE_LINK_PATH ON)
  target_link_libraries(mercer_mpi PRIVATE mercer_commands MPI::MPI_CXX)
  add_dependencies(mercer_cli mercer_mpi)
endif()
