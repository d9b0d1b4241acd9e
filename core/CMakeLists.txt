add_subdirectory(abi)

find_package(dlpack REQUIRED)

graft_add_library(core SHARED
  src/backend/backend.cpp
  src/backend/fork.cpp
  src/backend/host_table.cpp
  src/backend/instance.cpp
  src/call/any_problem.cpp
  src/call/empty.cpp
  src/call/handle.cpp
  src/call/overlap.cpp
  src/call/prepared_kernel.cpp
  src/call/recording.cpp
  src/loader/library.cpp
  src/loader/load.cpp
  src/loader/search.cpp
  src/log.cpp
  src/runtime.cpp
  src/spelling.cpp
  src/tensor/allocation.cpp
  src/tensor/arena.cpp
  src/tensor/dlpack.cpp
  src/tensor/storage.cpp
  src/tensor/tensor.cpp
  src/tensor/view.cpp
  src/threads/cpu_budget.cpp
  src/threads/pool.cpp)
add_subdirectory(src/config)
target_link_libraries(graft_core
  PUBLIC graft::abi
  PRIVATE Boost::program_options dlpack::dlpack fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(graft_core PRIVATE BOOST_DLL_USE_STD_FS)
target_link_options(graft_core PRIVATE "LINKER:-z,defs")
set_target_properties(graft_core PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})
graft_keep_small(graft_core "src/(config|loader)/|src/runtime")
