#include "connectors/snowflake/show.h"

namespace driftd::snowflake {

std::vector<Record> ask(Endpoint& endpoint, const std::string& command, const std::stop_token& stop) {
  std::vector<std::string> names;
  std::vector<Record> records;
  const auto on_column = [&](const std::string& name, const std::string& /*type*/) { names.push_back(name); };
  endpoint.run({.sql = command, .on_column = on_column}, stop, [&](std::span<const Value> values) {
    Record& record = records.emplace_back();
    for (std::size_t column = 0; column < values.size(); ++column) {
      if (const auto* text = std::get_if<Text>(&values[column])) record[names[column]] = text->data;
    }
  });
  return records;
}

}  // namespace driftd::snowflake
