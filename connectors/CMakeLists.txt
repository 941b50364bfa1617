find_package(httplib REQUIRED)
find_package(libpqxx REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_library(DUCKDB_LIBRARY duckdb REQUIRED)
find_library(MARIADB_LIBRARY mariadb PATH_SUFFIXES mariadb REQUIRED)
find_path(MARIADB_HEADERS mariadb_version.h PATH_SUFFIXES mariadb REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

add_library(driftd_mariadb INTERFACE)
target_include_directories(driftd_mariadb SYSTEM INTERFACE ${MARIADB_HEADERS})
target_link_libraries(driftd_mariadb INTERFACE ${MARIADB_LIBRARY})

# cpp-httplib is all inline, so every file that includes it must see the same macros.
add_library(driftd_httplib INTERFACE)
target_compile_definitions(driftd_httplib INTERFACE CPPHTTPLIB_ZLIB_SUPPORT CPPHTTPLIB_LISTEN_BACKLOG=512
                                                    CPPHTTPLIB_EXPECT_100_THRESHOLD=0)
target_link_libraries(driftd_httplib INTERFACE httplib::httplib ZLIB::ZLIB)

driftd_library(driftd_connectors factory.cpp duckdb/*.cpp files/*.cpp http/*.cpp mysql/*.cpp postgres/*.cpp repair/*.cpp
               snowflake/*.cpp sql/*.cpp sqlite/*.cpp trino/*.cpp)
target_link_libraries(
  driftd_connectors
  PUBLIC driftd_core
  PRIVATE driftd_httplib driftd_mariadb nlohmann_json::nlohmann_json OpenSSL::Crypto libpqxx::pqxx PostgreSQL::PostgreSQL SQLite3::SQLite3 ${DUCKDB_LIBRARY} ${ZSTD_LIBRARY} ${CMAKE_DL_LIBS})

add_subdirectory(history)
