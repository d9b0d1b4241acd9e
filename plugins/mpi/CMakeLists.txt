find_package(MPI REQUIRED COMPONENTS C)

graft_add_plugin(mpi src/plugin.cpp src/world.cpp)
target_compile_definitions(graft-mpi PRIVATE
  GRAFT_VERSION="${PROJECT_VERSION}" MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
target_link_libraries(graft-mpi PRIVATE MPI::MPI_C)
