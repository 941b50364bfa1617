#include "config/cron.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "config/text.h"
#include "core/error.h"

namespace driftd {
namespace {

namespace chrono = std::chrono;
using namespace std::string_view_literals;

struct FieldRule {
  std::string_view title;
  unsigned lowest;
  unsigned highest;
  std::span<const std::string_view> names;  // Of the values from `lowest` on.
};

constexpr std::array month_names{"jan"sv, "feb"sv, "mar"sv, "apr"sv, "may"sv, "jun"sv,
                                 "jul"sv, "aug"sv, "sep"sv, "oct"sv, "nov"sv, "dec"sv};
constexpr std::array weekday_names{"sun"sv, "mon"sv, "tue"sv, "wed"sv, "thu"sv, "fri"sv, "sat"sv};
constexpr unsigned late_sunday = 7;
constexpr FieldRule minute_rule{"minute", 0, 59};
constexpr FieldRule hour_rule{"hour", 0, 23};
constexpr FieldRule day_rule{"day of month", 1, 31};
constexpr FieldRule month_rule{"month", 1, 12, month_names};
constexpr FieldRule weekday_rule{"day of week", 0, late_sunday, weekday_names};

// Every date falls on every weekday within this time.
constexpr chrono::days calendar_cycle{41 * 366};

[[noreturn]] void refuse(const std::string& message) { throw Error(ErrorKind::config, message); }

std::string_view without_shorthand(std::string_view line) {
  static constexpr std::pair<std::string_view, std::string_view> shorthands[] = {
      {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},  {"@midnight", "0 0 * * *"}, {"@weekly", "0 0 * * 0"},
      {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}};
  for (const auto& [shorthand, meaning] : shorthands) {
    if (line == shorthand) return meaning;
  }
  return line;
}

unsigned parse_value(std::string_view text, const FieldRule& rule) {
  if (const auto name = std::ranges::find(rule.names, config::lower_case(text)); name != rule.names.end()) {
    return rule.lowest + static_cast<unsigned>(name - rule.names.begin());
  }
  const auto value = config::parse_digits(text);
  if (!value || *value < rule.lowest || *value > rule.highest) {
    refuse(fmt::format("the cron line's {} must be from {} to {}, not {}", rule.title, rule.lowest, rule.highest,
                       config::in_quotes(text)));
  }
  return *value;
}

std::pair<unsigned, unsigned> parse_range(std::string_view text, bool stepped, const FieldRule& rule) {
  if (text == "*") return {rule.lowest, rule.highest};
  const auto [first_text, last_text] = config::cut(text, '-');
  const unsigned first = parse_value(first_text, rule);
  if (!last_text) return {first, stepped ? rule.highest : first};
  unsigned last = parse_value(*last_text, rule);
  if (&rule == &weekday_rule && last == 0 && first > 0) last = late_sunday;
  if (last < first)
    refuse(fmt::format("the cron line's {} range {} runs backwards", rule.title, config::in_quotes(text)));
  return {first, last};
}

std::bitset<64> parse_field(std::string_view text, const FieldRule& rule) {
  std::bitset<64> field;
  for (const std::string_view item : config::split(text, ",")) {
    const auto [range, step_text] = config::cut(item, '/');
    const unsigned step = step_text ? config::parse_digits(*step_text).value_or(0) : 1;
    if (step == 0 || step > rule.highest + 1) {
      refuse(fmt::format("the cron line's {} step in {} must be from 1 to {}", rule.title, config::in_quotes(item),
                         rule.highest + 1));
    }
    const auto [first, last] = parse_range(range, step_text.has_value(), rule);
    for (unsigned value = first; value <= last; value += step) field.set(value);
  }
  return field;
}

}  // namespace

void require_timezone(std::string_view name) {
  try {
    chrono::locate_zone(name);
  } catch (const std::runtime_error&) {
    std::vector<std::string_view> zones;
    for (const auto& zone : chrono::get_tzdb().zones) zones.push_back(zone.name());
    for (const auto& link : chrono::get_tzdb().links) zones.push_back(link.name());
    refuse(fmt::format("unknown time zone {}{}", config::in_quotes(name), config::did_you_mean(name, zones)));
  }
}

Cron::Cron(std::string_view line, std::string timezone) : timezone_(std::move(timezone)) {
  require_timezone(timezone_);
  auto fields = config::split(without_shorthand(config::trimmed(line)), " \t");
  std::erase(fields, ""sv);
  if (fields.size() != 5) {
    refuse(fmt::format("a cron line has five fields (minute, hour, day of month, month, day of week), not {}",
                       fields.size()));
  }
  minutes_ = parse_field(fields[0], minute_rule);
  hours_ = parse_field(fields[1], hour_rule);
  days_ = parse_field(fields[2], day_rule);
  months_ = parse_field(fields[3], month_rule);
  weekdays_ = parse_field(fields[4], weekday_rule);
  if (weekdays_[late_sunday]) weekdays_.reset(late_sunday).set(0);
  either_day_ = !fields[2].starts_with('*') && !fields[4].starts_with('*');
  static_cast<void>(first_match_from({}));  // Throws when there is none.
}

bool Cron::matches(chrono::local_days day) const {
  const chrono::year_month_day date(day);
  const bool by_date = days_[static_cast<unsigned>(date.day())];
  const bool by_weekday = weekdays_[chrono::weekday(day).c_encoding()];
  return months_[static_cast<unsigned>(date.month())] && (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

chrono::local_seconds Cron::first_match_from(chrono::local_seconds from) const {
  const auto first_day = chrono::floor<chrono::days>(from);
  for (auto day = first_day; day < first_day + calendar_cycle; day += chrono::days(1)) {
    if (!matches(day)) continue;
    for (unsigned minute = 0; minute < 24 * 60; ++minute) {
      const chrono::local_seconds time = day + chrono::minutes(minute);
      if (time >= from && hours_[minute / 60] && minutes_[minute % 60]) return time;
    }
  }
  refuse("the cron line never fires: its months have no such day");
}

Instant Cron::next_after(Instant after) const {
  const chrono::time_zone* zone = chrono::locate_zone(timezone_);
  const bool every_hour = hours_.count() == 24;
  // Searches one period of constant offset at a time.
  chrono::sys_info period = zone->get_info(after);
  chrono::sys_seconds from = chrono::floor<chrono::seconds>(after) + chrono::seconds(1);
  while (true) {
    const auto local = first_match_from(chrono::local_seconds(from.time_since_epoch() + period.offset));
    const chrono::sys_seconds candidate(local.time_since_epoch() - period.offset);
    // For a skipped time this is the moment of the change.
    const chrono::sys_seconds earliest = zone->to_sys(local, chrono::choose::earliest);
    if (candidate < period.end) {
      if (every_hour || candidate == earliest) return candidate;
      from = candidate + chrono::seconds(1);
    } else {
      if (!every_hour && earliest == period.end) return earliest;
      from = period.end;
      period = zone->get_info(from);
    }
  }
}

}  // namespace driftd
