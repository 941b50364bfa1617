#include "connectors/sql/heartbeat.h"

#include <fmt/format.h>

#include "core/plan/pairing.h"
#include "core/values/number.h"
#include "core/values/zone.h"

namespace driftd {
namespace {

// Both kinds of beat in one order.
std::optional<Moment> beat_of(const std::string& text) {
  if (const auto counter = parse_integer(text)) return Moment{*counter, 0};
  return to_moment(Text{text});
}

class HeartbeatFence final : public Fence {
 public:
  HeartbeatFence(const FenceSpec& spec, const PerSide<BoundTable>& sides, const std::stop_token& stop) {
    PerSide<Column> columns;
    PerSide<std::string> identities;
    for (const std::size_t side : kSides) {
      endpoints_[side] = sides[side].endpoint;
      const auto table = endpoints_[side]->describe(
          side == kTarget && !spec.target_table.empty() ? spec.target_table : spec.table, stop);
      std::vector<std::string> names;
      for (const Column& column : table->info.columns) names.push_back(column.name);
      const auto index = find_name(names, spec.column);
      if (!index) {
        throw Error(ErrorKind::schema, fmt::format("connection '{}': the heartbeat table {} has no column '{}'",
                                                   endpoints_[side]->spec().name, table->info.name, spec.column));
      }
      columns[side] = table->info.columns[*index];
      identities[side] = table->info.identity;
      snapshots_[side] = table->snapshot;
      queries_[side] = fmt::format("SELECT max({}) FROM {}", table->dialect->delivered(columns[side]), table->relation);
    }
    if (identities[kSource] == identities[kTarget]) {
      throw Error(ErrorKind::schema, "both sides read the same heartbeat table: name its copy in fence.target_table");
    }
    fraction_digits_ = rule_for(columns[kSource], columns[kTarget], Rule{}.float_digits, false).fraction_digits;
    const auto zone = [&](std::size_t side) { return columns[side].zoned ? "" : endpoints_[side]->spec().timezone; };
    if (zone(kSource) == zone(kTarget)) return;
    for (const std::size_t side : kSides) to_local_[side] = ZoneShift::between("", zone(side));
  }

  std::string position(const std::stop_token& stop) override { return latest(kSource, stop); }

  std::size_t reached(const std::vector<std::string>& positions, const std::stop_token& stop) override {
    const auto copied = beat_of(latest(kTarget, stop));
    std::size_t count = positions.size();
    while (count > 0 && !is_later(copied, beat_of(positions[count - 1]))) --count;
    if (count == 0) return 0;
    // A beat that the source never wrote, as after a shift of time zone or a reset counter, proves nothing.
    const auto written = beat_of(latest(kSource, stop));
    return written && !is_later(copied, written) ? count : 0;
  }

 private:
  // A copy that merely rounded a beat up is not later.
  [[nodiscard]] bool is_later(std::optional<Moment> beat, std::optional<Moment> other) const {
    return beat && other && *beat > *other && !same_at_precision(*beat, *other, fraction_digits_);
  }

  [[nodiscard]] std::string latest(std::size_t side, const std::stop_token& stop) const {
    if (snapshots_[side]) snapshots_[side]->advance(*endpoints_[side], stop);
    std::string beat = endpoints_[side]->fetch(queries_[side], stop).at(0).at(0);
    if (const auto number = parse_decimal(beat)) {
      beat.clear();
      append_decimal(*number, beat);
    }
    if (!beat.empty() && !beat_of(beat)) {
      throw Error(ErrorKind::schema, fmt::format("connection '{}': the heartbeat is neither a timestamp nor an integer",
                                                 endpoints_[side]->spec().name));
    }
    return in_utc(side, beat);
  }

  // In an hour that the clocks repeat, the source's beat is taken to be the later and the copy's the earlier.
  [[nodiscard]] std::string in_utc(std::size_t side, const std::string& beat) const {
    const auto local = to_local_[side] != nullptr && !parse_integer(beat) ? to_moment(Text{beat}) : std::nullopt;
    if (!local || has_offset(Text{beat})) return beat;
    const auto [earlier, later] = to_local_[side]->readings(*local);
    std::string text;
    append_timestamp(side == kSource ? later : earlier, false, text);
    return text;
  }

  PerSide<std::shared_ptr<Endpoint>> endpoints_;
  PerSide<std::shared_ptr<Snapshot>> snapshots_;
  PerSide<std::string> queries_;
  PerSide<const ZoneShift*> to_local_{};
  int fraction_digits_ = kMaxFractionDigits;
};

}  // namespace

Fencing bind_heartbeat(const FenceSpec& spec, const PerSide<BoundTable>& sides, const std::stop_token& stop) {
  return {.strength = spec.ordered ? FenceStrength::ordered : FenceStrength::weak,
          .description = fmt::format("the heartbeat {}.{}", spec.table, spec.column),
          .forward = std::make_unique<HeartbeatFence>(spec, sides, stop)};
}

}  // namespace driftd
