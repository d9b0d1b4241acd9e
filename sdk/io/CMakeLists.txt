find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

graft_add_library(io SHARED
  src/array_stream.cpp
  src/atomic_write.cpp
  src/convert.cpp
  src/idx.cpp
  src/input_file.cpp
  src/npy.cpp
  src/safetensors.cpp
  src/safetensors_header.cpp)
target_link_libraries(graft_io
  PUBLIC graft::core
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB)
graft_keep_small(graft_io "safetensors|npy")
