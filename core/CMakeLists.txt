find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)

driftd_library(driftd_core)
target_link_libraries(driftd_core PUBLIC fmt::fmt Threads::Threads PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto)
