add_subdirectory(etcd)
