#include "core/plan/guess.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <numeric>
#include <span>
#include <tuple>

#include "core/values/text.h"

namespace driftd {
namespace {

constexpr std::size_t kMostCombined = 10;
constexpr std::size_t kMostAlone = 40;
constexpr std::size_t kWidestKey = 4;

using Positions = std::vector<std::size_t>;

// In lower case. A word ends at punctuation, and before a capital that follows a small letter.
std::vector<std::string> words_of(std::string_view name) {
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  std::vector<std::string> words;
  char previous = '_';
  const auto is_in_word = [&](char c) { return is_small(ascii_lower(c)) || is_digit(c) || !is_ascii({&c, 1}); };
  for (const char c : name) {
    if (is_in_word(c)) {
      if (!is_in_word(previous) || (is_small(previous) && c != ascii_lower(c))) words.emplace_back();
      words.back() += ascii_lower(c);
    }
    previous = c;
  }
  return words;
}

std::string squeezed(std::span<const std::string> words) {
  return std::accumulate(words.begin(), words.end(), std::string());
}

bool is_among(const std::string& word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

enum class Likelihood : std::uint8_t { key, tables_key, some_key, code, none };

Likelihood likelihood_of(std::string_view column, std::string_view table) {
  const std::vector<std::string> words = words_of(column);
  if (words.empty()) return Likelihood::none;
  if (is_among(words.back(), {"id", "pk", "key", "uuid", "guid"})) {
    const std::string subject = squeezed(std::span(words).first(words.size() - 1));
    if (subject.empty() || subject == "row") return Likelihood::key;
    const bool is_tables = squeezed(words_of(table)).find(subject) != std::string::npos;
    return is_tables ? Likelihood::tables_key : Likelihood::some_key;
  }
  if (words.front() == "id" || words.back().ends_with("key")) return Likelihood::some_key;
  const bool is_code = is_among(words.back(), {"code", "sku", "email", "number", "num", "no", "nr", "seq", "line"});
  return is_code ? Likelihood::code : Likelihood::none;
}

bool can_be_key(const Rule& rule) {
  return !rule.array && rule.form != Form::float32 && rule.form != Form::float64 && rule.form != Form::json;
}

// Of the first few columns. Those that end earlier come first, and of those the smaller.
std::vector<Positions> combinations_of(const Positions& columns) {
  std::vector<Positions> all;
  for (const std::size_t column : std::span(columns).first(std::min(columns.size(), kMostCombined))) {
    const std::size_t earlier = all.size();
    all.push_back({column});
    for (std::size_t index = 0; index < earlier; ++index) {
      if (all[index].size() < kWidestKey) all.emplace_back(all[index]).push_back(column);
    }
    std::ranges::stable_sort(std::span(all).subspan(earlier), {}, &Positions::size);
  }
  return all;
}

}  // namespace

std::vector<KeyCandidate> key_candidates(const SidePlan& plan, std::string_view table) {
  std::vector<Likelihood> likelihoods;
  Positions usable;
  Positions likely;
  for (const auto& [column, rule] : plan.columns) {
    const std::size_t position = likelihoods.size();
    likelihoods.push_back(likelihood_of(column.name, table));
    if (!can_be_key(rule)) continue;
    usable.push_back(position);
    if (likelihoods.back() != Likelihood::none) likely.push_back(position);
  }
  std::ranges::stable_sort(likely, {}, [&](std::size_t position) { return likelihoods[position]; });
  std::vector<Positions> by_name = combinations_of(likely);
  std::ranges::stable_sort(by_name, {}, &Positions::size);

  std::vector<KeyCandidate> candidates;
  const auto add = [&](Positions columns) {
    std::ranges::sort(columns);
    const bool named_as_key = columns.size() == 1 && likelihoods[columns.front()] <= Likelihood::tables_key;
    if (std::ranges::count(candidates, columns, &KeyCandidate::columns) == 0)
      candidates.push_back({std::move(columns), named_as_key});
  };
  std::ranges::for_each(by_name, add);
  // Failing that, keys tend to stand on the left, and measures that happen to be unique on the right.
  std::ranges::for_each(combinations_of(usable), add);
  for (const std::size_t column : std::span(usable).first(std::min(usable.size(), kMostAlone))) add({column});
  return candidates;
}

std::string likely_watermark(const TableInfo& table) {
  constexpr std::array<std::string_view, 5> kStems{"updat", "modif", "chang", "modstamp", "edited"};
  const Column* best = nullptr;
  const auto rank = [&](const Column& column) {
    const std::string name = squeezed(words_of(column.name));
    const auto* stem = std::ranges::find_if(kStems, [&](auto part) { return name.find(part) != std::string::npos; });
    // The shortest name is the row's own, rather than such as password_changed_at.
    return std::tuple(stem == kStems.end(), !column.indexed, stem, name.size());
  };
  for (const Column& column : table.columns) {
    if (column.kind != Kind::timestamp || column.array || std::get<0>(rank(column))) continue;
    if (best == nullptr || rank(column) < rank(*best)) best = &column;
  }
  return best != nullptr ? best->name : "";
}

}  // namespace driftd
