#include "daemon/explore/init_tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "config/text.h"
#include "core/values/text.h"
#include "daemon/explore/prompt.h"
#include "daemon/explore/tables.h"

namespace driftd {
namespace {

constexpr std::size_t kListedTables = 60;

void list(const Catalogue& tables) {
  for (std::size_t index = 0; index < std::min(tables.size(), kListedTables); ++index)
    say(fmt::format("  {:>2}  {}{}", index + 1, short_path(tables[index]), tables[index].is_view ? " (view)" : ""));
  if (tables.size() > kListedTables) say(fmt::format("      and {} more", tables.size() - kListedTables));
}

// By its number, its path or its name. One that the catalogue lacks is taken as typed.
ListedTable table_called(std::string_view word, const TestedConnection& connection) {
  const Catalogue& tables = connection.tables;
  if (const auto number = config::parse_digits(word); number >= 1U && number <= tables.size())
    return tables[*number - 1];
  const auto found = std::ranges::find_if(tables, [&](const ListedTable& table) {
    return table.path == word || (table.in_default_schema && table.name == word);
  });
  if (found != tables.end()) return *found;
  const bool is_file = connection.location.connection.driver == Driver::files;
  const std::string stem = std::filesystem::path(word).stem();
  return {.name = is_file ? stem : std::string(word.substr(word.rfind('.') + 1)), .path = std::string(word)};
}

// Empty when the target has no table of that name.
std::string likely_copy(const ListedTable& table, const Catalogue& copies) {
  const auto distance = [&](const ListedTable& copy) {
    return std::tuple(!same_ignoring_case(copy.name, table.name), !same_ignoring_case(copy.schema, table.schema),
                      !copy.in_default_schema, copy.name != table.name);
  };
  const auto nearest = std::ranges::min_element(copies, {}, distance);
  return nearest == copies.end() || std::get<0>(distance(*nearest)) ? "" : nearest->path;
}

// Plans it, and notes a key that the source does not declare. Throws Error.
void try_out(ComparisonSpec& spec, const TestedConnection& source, const TestedConnection& target) {
  FoundKey key;
  const Opener opener = make_opener(source.endpoint, target.endpoint, [&](const FoundKey& found) { key = found; });
  const PlanSummary plan = summarise_plan(spec, opener, {});
  spec.primary_key = key.columns;
  say(key.columns.empty() ? "  No key, so whole rows will be counted."
                          : fmt::format("  Key: {}.", fmt::join(key.columns, ", ")));
  if (!plan.lost_columns.empty()) say(fmt::format("  The copy lacks: {}.", fmt::join(plan.lost_columns, ", ")));
}

void add_comparison(const ListedTable& table, const TestedConnection& source, const TestedConnection& target,
                    std::vector<ComparisonSpec>& comparisons) {
  if (std::ranges::count(comparisons, table.path, &ComparisonSpec::source_table) > 0) return;
  const bool name_is_taken = std::ranges::count(comparisons, table.name, &ComparisonSpec::name) > 0;
  ComparisonSpec spec{.name = name_is_taken ? table.path : table.name, .source_table = table.path};
  std::string usual = target.location.table.empty() ? likely_copy(table, target.tables) : target.location.table;
  if (usual.empty()) list(target.tables);
  for (;; usual.clear()) {
    const std::string answer =
        ask(fmt::format("The copy of {}{}", table.path, usual.empty() ? " (Enter to skip it)" : ""), usual);
    if (answer.empty()) return;
    spec.target_table = table_called(answer, target).path;
    try {
      try_out(spec, source, target);
      comparisons.push_back(spec);
      return;
    } catch (const Error& error) {
      say(fmt::format("  That did not work: {}", error.what()));
    }
  }
}

std::vector<std::string> patterns_for(const Catalogue& tables) {
  std::set<std::string> patterns;
  for (const ListedTable& table : tables) {
    if (!table.is_view) patterns.insert(table.in_default_schema ? "*" : table_path({table.schema, "*"}));
  }
  return {patterns.begin(), patterns.end()};
}

}  // namespace

Choice ask_tables(const TestedConnection& source, const TestedConnection& target) {
  Choice choice;
  if (!source.location.table.empty())
    add_comparison(table_called(source.location.table, source), source, target, choice.comparisons);
  while (choice.comparisons.empty() && choice.patterns.empty()) {
    list(source.tables);
    const std::string answer = ask("Tables to compare (numbers or names with commas, or all)");
    if (answer == "all") choice.patterns = patterns_for(source.tables);
    const bool only_numbers = answer.find_first_not_of("0123456789, ") == std::string::npos;
    for (const std::string_view word : config::split(answer, only_numbers ? ", " : ",")) {
      if (answer != "all" && !trimmed(word).empty())
        add_comparison(table_called(trimmed(word), source), source, target, choice.comparisons);
    }
  }
  return choice;
}

}  // namespace driftd
