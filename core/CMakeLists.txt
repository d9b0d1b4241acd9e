add_subdirectory(abi)

graft_add_library(core SHARED
  src/spelling.cpp)
add_subdirectory(src/config)
target_link_libraries(graft_core
  PUBLIC graft::abi
  PRIVATE Boost::filesystem Boost::program_options fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(graft_core PRIVATE "LINKER:-z,defs")
set_target_properties(graft_core PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})
