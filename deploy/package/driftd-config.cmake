# find_package(driftd) gives the target driftd::engine.
if(TARGET driftd::engine)
  return()
endif()
get_filename_component(_driftd_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
add_library(driftd::engine SHARED IMPORTED)
# The system's C++ runtime may be older than the one that the engine was built with.
set_target_properties(
  driftd::engine
  PROPERTIES IMPORTED_LOCATION "${_driftd_prefix}/lib/driftd/libdriftd.so"
             INTERFACE_COMPILE_FEATURES cxx_std_20
             INTERFACE_INCLUDE_DIRECTORIES "${_driftd_prefix}/include/driftd"
             INTERFACE_LINK_LIBRARIES "${_driftd_prefix}/lib/driftd/libstdc++.so.6")
unset(_driftd_prefix)
