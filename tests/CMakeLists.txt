find_package(GTest REQUIRED)

# Tests are compiled without optimisation, which is the quickest to build, and share one precompiled header.
add_compile_options(-O0)
add_library(driftd_test_main OBJECT support/main.cpp)
target_link_libraries(driftd_test_main PUBLIC GTest::gmock Threads::Threads)
target_precompile_headers(driftd_test_main PRIVATE <gmock/gmock.h> <gtest/gtest.h> <chrono> <filesystem>)
add_custom_target(driftd_tests)

# One executable and one CTest test from a folder's sources. With POSTGRES, it runs beside a scratch server.
function(driftd_tests name folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg POSTGRES "" LINK)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE driftd_test_main ${arg_LINK})
  target_precompile_headers(${name} REUSE_FROM driftd_test_main)
  add_dependencies(driftd_tests ${name})
  if(arg_POSTGRES)
    set(launcher python -m tests.support.postgres)
  endif()
  add_test(NAME ${name} COMMAND ${launcher} $<TARGET_FILE:${name}> --gtest_brief=1
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200)
endfunction()

find_package(nlohmann_json REQUIRED)
set(json nlohmann_json::nlohmann_json)

driftd_tests(core_tests unit/core LINK driftd_core)
driftd_tests(config_tests unit/config LINK driftd_config)
driftd_tests(history_tests unit/history POSTGRES LINK driftd_history driftd_connectors ${json})
driftd_tests(daemon_tests unit/daemon LINK driftd_daemon ${json})
driftd_tests(sim_tests sim LINK driftd_core)
find_package(libpqxx REQUIRED)
driftd_tests(conformance_tests conformance POSTGRES LINK driftd_connectors libpqxx::pqxx)
