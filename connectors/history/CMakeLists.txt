find_package(libpqxx REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)

driftd_library(driftd_history)
target_link_libraries(
  driftd_history
  PUBLIC driftd_core
  PRIVATE driftd_connectors libpqxx::pqxx PostgreSQL::PostgreSQL SQLiteCpp SQLite3::SQLite3)
