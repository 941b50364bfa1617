#pragma once

#include <string>
#include <vector>

namespace driftd {

// What a key on the command line may mean, likeliest first, each as results list keys. `7` is [7] or ["7"].
[[nodiscard]] std::vector<std::string> readings_of_key(const std::string& typed);

}  // namespace driftd
