find_package(libpqxx REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)
find_library(DUCKDB_LIBRARY duckdb REQUIRED)

driftd_library(driftd_connectors factory.cpp sql/*.cpp postgres/*.cpp duckdb/*.cpp sqlite/*.cpp)
target_link_libraries(
  driftd_connectors
  PUBLIC driftd_core
  PRIVATE libpqxx::pqxx PostgreSQL::PostgreSQL SQLite3::SQLite3 ${DUCKDB_LIBRARY})

add_subdirectory(history)
