#include "daemon/cli/typed_key.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/result_json.h"

namespace driftd {

std::vector<std::string> readings_of_key(const std::string& typed) {
  using Json = nlohmann::json;
  std::vector<std::string> readings;
  // Without brackets, as in 1,"a", it is the inside of the array.
  for (const std::string& text : {typed, "[" + typed + "]"}) {
    const Json key = Json::parse(text, nullptr, false);
    if (key.is_array() && std::ranges::all_of(key, &Json::is_primitive)) readings.push_back(key.dump());
  }
  readings.push_back(json_array({json_string(typed)}));
  return readings;
}

}  // namespace driftd
