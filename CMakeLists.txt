cmake_minimum_required(VERSION 3.25)
project(driftd VERSION 0.4.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON) # The engine is a shared library too.

option(DRIFTD_TESTS "Build the tests" OFF)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-missing-field-initializers -Werror)
add_compile_options(-fno-semantic-interposition)
find_package(Threads REQUIRED)

# A static library of the sources under the current folder, or of those that match the given patterns.
function(driftd_library name)
  set(patterns ${ARGN})
  if(NOT patterns)
    set(patterns *.cpp)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_precompile_headers(${name} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex>
                            <ranges> <stop_token> <variant> <fmt/format.h> <fmt/ranges.h>)
endfunction()

add_subdirectory(core)
add_subdirectory(connectors)
add_subdirectory(config)
add_subdirectory(daemon)
add_subdirectory(deploy)

if(DRIFTD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
