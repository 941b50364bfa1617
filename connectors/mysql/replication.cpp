#include "connectors/mysql/replication.h"

#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>

namespace driftd::mysql {
namespace {

Statuses show(Endpoint& endpoint, const std::string& statement, const std::stop_token& stop) {
  std::vector<std::string> names;
  std::vector<Status> statuses;
  const auto note = [&](const std::string& name, const std::string& /*type*/) { names.push_back(name); };
  try {
    endpoint.run({.sql = statement, .on_column = note}, stop,
                 [&](std::span<const Value> values) { statuses.emplace_back(names, values); });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::permission) return std::nullopt;
    throw;
  }
  return statuses;
}

bool lists(const std::string& list, const std::string& name) {
  return std::ranges::count(pieces_of(list, ","), name) > 0;
}

// Of patterns as in LIKE, which the server matches without regard to case.
bool matches(const std::string& list, const std::string& name) {
  return std::ranges::any_of(pieces_of(list, ","), [&](const std::string& pattern) {
    std::string glob;
    bool escaped = false;
    for (const char c : pattern) {
      if (!escaped && (c == '%' || c == '_')) {
        glob += c == '%' ? '*' : '?';
      } else if (escaped || c != '\\') {
        glob += {'\\', c};
      }
      escaped = !escaped && c == '\\';
    }
    return fnmatch(glob.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
  });
}

bool passes_schema(const std::string& wanted, const std::string& ignored, const std::string& schema) {
  return wanted.empty() ? !lists(ignored, schema) : lists(wanted, schema);
}

// MySQL writes (from,to),(from,to), and MariaDB from->to,from->to.
std::string rewritten(const std::string& rules, const std::string& schema) {
  const auto names = pieces_of(boost::algorithm::replace_all_copy(rules, "->", ","), "(),");
  for (std::size_t index = 0; index + 1 < names.size(); index += 2) {
    if (names[index] == schema) return names[index + 1];
  }
  return schema;
}

}  // namespace

std::vector<std::string> pieces_of(std::string_view text, const char* separators) {
  std::vector<std::string> pieces;
  boost::algorithm::split(pieces, text, boost::algorithm::is_any_of(separators));
  std::erase(pieces, "");
  return pieces;
}

Status::Status(const std::vector<std::string>& names, std::span<const Value> values) {
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (const auto* text = std::get_if<Text>(&values[index]))
      values_[boost::algorithm::replace_all_copy(names[index], "Master_", "Source_")] = text->data;
  }
}

std::string Status::operator[](const std::string& name) const { return values_.contains(name) ? values_.at(name) : ""; }

Statuses channels_of(Endpoint& endpoint, bool mariadb, const std::stop_token& stop) {
  return show(endpoint, mariadb ? "SHOW ALL SLAVES STATUS" : "SHOW REPLICA STATUS", stop);
}

Statuses binary_log_of(Endpoint& endpoint, bool mariadb, const std::stop_token& stop) {
  const bool renamed = !mariadb && endpoint.fetch("SELECT 1 /*!80200 + 1 */", stop).at(0).at(0) == "2";
  return show(endpoint, renamed ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS", stop);
}

bool is_logged(const Status& log, const Table& source) {
  if (source.is_view) return (log["Binlog_Do_DB"] + log["Binlog_Ignore_DB"]).empty();
  return passes_schema(log["Binlog_Do_DB"], log["Binlog_Ignore_DB"], source.schema);
}

// In the order in which the server tries its rules.
bool is_applied(const Status& channel, const Table& source, const Table& target) {
  const auto rule = [&](const std::string& name) { return channel["Replicate_" + name]; };
  if (source.name != target.name || source.is_view != target.is_view ||
      rewritten(rule("Rewrite_DB"), source.schema) != target.schema ||
      !(rule("Ignore_Server_Ids") + rule("Do_Domain_Ids") + rule("Ignore_Domain_Ids")).empty()) {
    return false;
  }
  const std::string wanted = rule("Do_Table") + rule("Wild_Do_Table");
  if (source.is_view)
    return (wanted + rule("Do_DB") + rule("Ignore_DB") + rule("Ignore_Table") + rule("Wild_Ignore_Table")).empty();
  const std::string& name = target.info.name;
  if (!passes_schema(rule("Do_DB"), rule("Ignore_DB"), target.schema)) return false;
  if (lists(rule("Do_Table"), name)) return true;
  if (lists(rule("Ignore_Table"), name)) return false;
  if (matches(rule("Wild_Do_Table"), name)) return true;
  return wanted.empty() && !matches(rule("Wild_Ignore_Table"), name);
}

}  // namespace driftd::mysql
