find_package(PostgreSQL REQUIRED)
find_package(yaml-cpp REQUIRED)

driftd_library(driftd_config)
target_link_libraries(driftd_config PUBLIC driftd_core PRIVATE PostgreSQL::PostgreSQL yaml-cpp::yaml-cpp)
