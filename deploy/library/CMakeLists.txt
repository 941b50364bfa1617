cmake_minimum_required(VERSION 3.20)
project(driftd_example LANGUAGES CXX)

find_package(driftd 0.2 REQUIRED)
add_executable(count_drift count_drift.cpp)
target_link_libraries(count_drift PRIVATE driftd::engine)
