find_path(BOOST_INCLUDE_DIR boost/asio.hpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(spdlog REQUIRED)

driftd_library(driftd_daemon cli/*.cpp demo/*.cpp explore/*.cpp history/*.cpp http/*.cpp metrics/*.cpp pages/*.cpp
               report/*.cpp scheduler/*.cpp service/*.cpp status/*.cpp webhook/*.cpp)

# The pages' style and script become strings in the binary.
file(READ report/style.css style)
file(READ pages/live.js script)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/style.css pages/live.js)
configure_file(report/assets.cpp.in assets.cpp @ONLY)
target_sources(driftd_daemon PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)

target_compile_definitions(driftd_daemon PRIVATE DRIFTD_VERSION="${PROJECT_VERSION}")
target_include_directories(driftd_daemon SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(
  driftd_daemon
  PUBLIC driftd_config driftd_connectors driftd_core driftd_history
  PRIVATE CLI11::CLI11 driftd_httplib nlohmann_json::nlohmann_json OpenSSL::SSL OpenSSL::Crypto
          prometheus-cpp::core spdlog::spdlog)

add_executable(driftd main.cpp)
target_link_libraries(driftd PRIVATE driftd_daemon)
set_target_properties(driftd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(driftd_engine SHARED library/driftd.cpp)
target_link_libraries(driftd_engine PRIVATE driftd_daemon)
# Other programs may call any function of the installed headers.
target_link_options(driftd_engine PRIVATE LINKER:--no-undefined LINKER:--whole-archive $<TARGET_FILE:driftd_config>
                    $<TARGET_FILE:driftd_core> LINKER:--no-whole-archive)
set_target_properties(driftd_engine PROPERTIES OUTPUT_NAME driftd)
