graft_add_plugin(reference src/arithmetic.cpp src/plugin.cpp)
target_compile_definitions(graft-reference PRIVATE GRAFT_VERSION="${PROJECT_VERSION}")
# The oracle gives the same bits whether or not the machine can fuse a product with a sum.
target_compile_options(graft-reference PRIVATE -ffp-contract=off)
