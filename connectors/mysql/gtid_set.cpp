#include "connectors/mysql/gtid_set.h"

#include <algorithm>
#include <charconv>

#include "connectors/mysql/replication.h"
#include "core/error.h"
#include "core/values/text.h"

namespace driftd::mysql {
namespace {

std::uint64_t number_of(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  if (failure != std::errc{} || end != text.end()) throw Error(ErrorKind::query, "the server gave a malformed GTID");
  return number;
}

}  // namespace

GtidSet::GtidSet(std::string_view text) {
  for (const std::string& entry : pieces_of(text, ",\n ")) {
    if (entry.find(':') == std::string::npos) {
      runs_[entry.substr(0, entry.find('-'))].push_back({"", 1, number_of(entry.substr(entry.rfind('-') + 1))});
      continue;
    }
    const auto pieces = pieces_of(entry, ":");
    std::string tag;
    for (std::size_t index = 1; index < pieces.size(); ++index) {
      if (!is_digit(pieces[index].front())) {
        tag = pieces[index];
        continue;
      }
      const auto ends = pieces_of(pieces[index], "-");
      runs_[pieces.front()].push_back({tag, number_of(ends.front()), number_of(ends.back())});
    }
  }
}

std::vector<std::string> GtidSet::origins() const {
  std::vector<std::string> origins;
  origins.reserve(runs_.size());
  for (const auto& entry : runs_) origins.push_back(entry.first);
  return origins;
}

bool GtidSet::covers(const GtidSet& other, const std::string& origin) const {
  if (!other.runs_.contains(origin)) return true;
  return runs_.contains(origin) && std::ranges::all_of(other.runs_.at(origin), [&](const Run& wanted) {
           return std::ranges::any_of(runs_.at(origin), [&](const Run& run) {
             return run.tag == wanted.tag && run.first <= wanted.first && wanted.last <= run.last;
           });
         });
}

}  // namespace driftd::mysql
