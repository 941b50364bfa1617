find_path(BOOST_INCLUDE_DIR boost/asio.hpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(spdlog REQUIRED)

driftd_library(driftd_daemon cli/*.cpp demo/*.cpp explore/*.cpp history/*.cpp http/*.cpp metrics/*.cpp pages/*.cpp
               report/*.cpp scheduler/*.cpp service/*.cpp status/*.cpp webhook/*.cpp)
target_compile_definitions(driftd_daemon PRIVATE DRIFTD_VERSION="${PROJECT_VERSION}")
target_include_directories(driftd_daemon SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(
  driftd_daemon
  PUBLIC driftd_config driftd_connectors driftd_core driftd_history
  PRIVATE CLI11::CLI11 driftd_httplib OpenSSL::SSL OpenSSL::Crypto prometheus-cpp::core spdlog::spdlog)

add_executable(driftd main.cpp)
target_link_libraries(driftd PRIVATE driftd_daemon)
set_target_properties(driftd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS driftd)
