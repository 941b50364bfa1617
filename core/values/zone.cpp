#include "core/values/zone.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "core/values/temporal.h"

namespace driftd {
namespace {

using std::chrono::time_zone;

std::chrono::sys_info period_at(const time_zone* zone, std::int64_t instant) {
  return zone->get_info(std::chrono::sys_seconds(std::chrono::seconds(instant)));
}

std::int64_t offset_at(const time_zone* zone, std::int64_t instant) { return period_at(zone, instant).offset.count(); }

// The offsets before and after the change that repeats or skips a local time. Else its one offset, twice.
std::pair<std::int64_t, std::int64_t> offsets_of(const time_zone* zone, std::int64_t local) {
  const auto info = zone->get_info(std::chrono::local_seconds(std::chrono::seconds(local)));
  const bool unique = info.result == std::chrono::local_info::unique;
  return {info.first.offset.count(), (unique ? info.first : info.second).offset.count()};
}

}  // namespace

const ZoneShift* ZoneShift::between(const std::string& from, const std::string& to) {
  if (from == to) return nullptr;
  const auto locate = [](const std::string& name) { return std::chrono::locate_zone(name.empty() ? "UTC" : name); };
  const std::pair zones(locate(from), locate(to));
  if (zones.first == zones.second) return nullptr;
  static std::mutex mutex;
  static std::map<std::pair<const time_zone*, const time_zone*>, ZoneShift> shifts;
  const std::scoped_lock lock(mutex);
  return &shifts.try_emplace(zones, zones.first, zones.second).first->second;
}

ZoneShift::ZoneShift(const time_zone* from, const time_zone* to) : from_(from), to_(to) {
  std::set<std::int64_t> changes{kFirstListed};
  for (const time_zone* zone : {from, to}) {
    const auto next = [&](std::int64_t instant) { return period_at(zone, instant).end.time_since_epoch().count(); };
    for (auto instant = next(kFirstListed); instant < kEndOfListed; instant = next(instant)) {
      changes.insert({instant + offset_at(from, instant - 1), instant + offset_at(from, instant)});
    }
  }
  for (const std::int64_t time : changes) {
    if (time < kFirstListed) continue;
    const std::int64_t seconds = seconds_at(time);
    if (steps_.empty() || steps_.back().seconds != seconds) steps_.push_back({time, seconds});
  }
}

std::int64_t ZoneShift::seconds_at(std::int64_t time) const {
  const auto [before, after] = offsets_of(from_, time);
  const std::int64_t instant = time - std::min(before, after);
  return instant + offset_at(to_, instant) - time;
}

Moment ZoneShift::operator()(Moment time) const {
  if (time.seconds >= kFirstListed && time.seconds < kEndOfListed) {
    time.seconds += std::prev(std::ranges::upper_bound(steps_, time.seconds, {}, &Step::begin))->seconds;
  } else if (time.seconds >= kFirstMoved && time.seconds < kEndOfMoved) {
    time.seconds += seconds_at(time.seconds);
  }
  return time;
}

std::vector<Moment> ZoneShift::preimages(Moment moved) const {
  std::set<Moment> times{moved};
  for (const Moment reading : readings(moved)) {
    times.insert(reading);
    if (reading.seconds < kFirstMoved || reading.seconds >= kEndOfMoved) continue;
    // A time that the first zone skipped moves to the same place as the one that its clocks jumped to.
    const auto jump = offset_at(from_, reading.seconds + kSecondsPerDay) -  //
                      offset_at(from_, reading.seconds - (2 * kSecondsPerDay));
    times.insert({reading.seconds - jump, reading.nanos});
  }
  std::erase_if(times, [&](Moment time) { return (*this)(time) != moved; });
  return {times.begin(), times.end()};
}

std::array<Moment, 2> ZoneShift::readings(Moment moved) const {
  constexpr std::int64_t kMargin = 400 * kSecondsPerDay;
  if (moved.seconds < kFirstMoved - kMargin || moved.seconds > kEndOfMoved + kMargin) return {moved, moved};
  const auto shown = [&](std::int64_t offset) {
    const std::int64_t instant = moved.seconds - offset;
    return Moment{instant + offset_at(from_, instant), moved.nanos};
  };
  const auto [before, after] = offsets_of(to_, moved.seconds);
  return {shown(std::max(before, after)), shown(std::min(before, after))};
}

std::pair<Moment, Moment> ZoneShift::covering(Moment first, Moment last) const {
  std::pair period((*this)(first), (*this)(last));
  auto step = std::ranges::upper_bound(steps_, first.seconds, {}, &Step::begin);
  for (; step != steps_.end() && step->begin <= last.seconds; ++step) {
    period.first = std::min(period.first, (*this)({step->begin, 0}));
    period.second = std::max(period.second, (*this)({step->begin - 1, kNanosPerSecond - 1000}));
  }
  return period;
}

}  // namespace driftd
