add_subdirectory(first_operation)
graft_add_part(kmeans PARTS plugins/native sdk/cli sdk/graph)
graft_add_part(mnist PARTS plugins/native sdk/cli sdk/nn)
add_subdirectory(plugins)
