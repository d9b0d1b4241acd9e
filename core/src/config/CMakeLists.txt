target_sources(graft_core PRIVATE file.cpp load.cpp settings.cpp)
