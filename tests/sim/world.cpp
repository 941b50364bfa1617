#include "tests/sim/world.h"

#include <algorithm>

#include "core/pacing.h"
#include "core/table_reader.h"

namespace driftd::sim {

using namespace std::chrono_literals;

class World::Reader final : public TableReader {
 public:
  Reader(World& world, const Table& table, bool versions, const std::string& name)
      : world_(world), table_(table), versions_(versions) {
    info_ = {.name = name,
             .identity = name,
             .columns = {{.name = "id", .kind = Kind::integer, .indexed = true},
                         {.name = "counter", .kind = Kind::integer},
                         {.name = "label", .kind = Kind::integer},
                         {.name = "updated_at", .kind = Kind::timestamp, .indexed = true}},
             .primary_key = {"id"},
             .unique_keys = {{"id"}},
             .estimated_rows = table.size(),
             .extent = {.positions = kPages, .first_slice = 3}};
  }

  [[nodiscard]] const TableInfo& info() const override { return info_; }

  void rows(const Read& read, Projection /*projection*/, const RowSink& sink) override {
    world_.query();
    const Slice slice = read.slice.value_or(Slice{});
    for (const auto& [key, record] : table_) {
      const Moment watermark = moment_from(record.updated_at);
      if (record.page < slice.from || record.page >= slice.to.value_or(kPages)) continue;
      if (read.scope.watermarks && !read.scope.watermarks->contains(watermark)) continue;
      const std::string& mark = read.scope.written_since;
      if (!mark.empty() && record.version <= std::stoll(mark)) continue;
      world_.rows_read += read.scope.keys || !mark.empty() ? 0 : 1;
      const std::array<Value, 4> values{key, record.counter, record.label, watermark};
      sink({std::span(values).first(read.plan.columns.size()), watermark, versions_ ? Value(record.version) : Value()});
    }
  }

  [[nodiscard]] std::string generation(const std::stop_token& /*stop*/) override { return {}; }
  [[nodiscard]] std::string write_mark(const std::stop_token& /*stop*/) override {
    return std::to_string(world_.versions_);
  }
  [[nodiscard]] Instant ready_at(Instant now) override { return now + world_.rest; }
  [[nodiscard]] Instant sweep_allowed_at(Instant now) const override { return next_open(world_.sweep_windows, now); }

  // A small embedded table with a unique key is asked for none of these.
  [[nodiscard]] bool computes(HashScheme /*scheme*/, const std::stop_token& /*stop*/) override { unexpected(); }
  [[nodiscard]] Sums checksums(const Read& /*read*/, const Buckets& /*buckets*/) override { unexpected(); }
  void repeated_keys(const SidePlan& /*plan*/, const std::stop_token& /*stop*/, const RowSink& /*sink*/) override {
    unexpected();
  }
  [[nodiscard]] std::optional<std::pair<std::int64_t, std::int64_t>> key_bounds(
      const SidePlan& /*plan*/, const std::stop_token& /*stop*/) override {
    unexpected();
  }

 private:
  [[noreturn]] static void unexpected() { throw Error(ErrorKind::internal, "unexpected query"); }

  World& world_;
  const Table& table_;
  bool versions_;
  TableInfo info_;
};

class World::StreamFence final : public Fence {
 public:
  explicit StreamFence(World& world) : world_(world) {}

  std::string position(const std::stop_token& /*stop*/) override {
    world_.query();
    return std::to_string(world_.written_);
  }

  std::size_t reached(const std::vector<std::string>& positions, const std::stop_token& /*stop*/) override {
    world_.query();
    const auto follower = world_.habits.fence == FenceStrength::weak ? world_.streamed_ : world_.applied_;
    return static_cast<std::size_t>(
        std::ranges::count_if(positions, [&](const auto& at) { return std::stoll(at) <= follower; }));
  }

 private:
  World& world_;
};

World::World(std::uint64_t seed, const Habits& chosen) : habits(chosen), random_(seed) {
  for (std::int64_t key = 0; key < kKeys; ++key) {
    for (Table* table : {&source, &copy}) store(*table, key, Record{.label = key, .updated_at = clock.now() - 24h});
  }
}

Opener World::opener() {
  return [this](const ComparisonSpec&, const std::stop_token&) {
    query();
    return TablePair{{std::make_unique<Reader>(*this, source, habits.source_versions, "source"),
                      std::make_unique<Reader>(*this, copy, habits.copy_versions, "copy")},
                     {.strength = habits.fence,
                      .forward = habits.fence == FenceStrength::none ? nullptr : std::make_unique<StreamFence>(*this)}};
  };
}

void World::query() {
  advance_to(clock.now() + (1ms * (1 + below(below(10) == 0 ? 600 : 30))));
  if (static_cast<double>(below(10'000)) < habits.failure_rate * 10'000) throw Error(ErrorKind::connection, "dropped");
}

void World::advance_to(Instant until) {
  while (next_write_ <= until) {
    clock.set(std::max(clock.now(), next_write_));
    if (habits.writes) write_something();
    replicate();
    next_write_ += 1ms * below(600);
  }
  clock.set(std::max(clock.now(), until));
  replicate();
}

void World::write_something() {
  const auto update = [&](std::int64_t key, Duration age) {
    const auto old = source.find(key);
    Record record = old != source.end() ? old->second : Record{};
    ++record.counter;
    record.updated_at = clock.now() - age;
    write(key, record);
  };
  const auto ordinary = kQuiet + below(kFirstHot - kQuiet);
  const auto choice = below(1000);
  if (choice < 400) {
    update(kFirstHot + below(kFirstFlipping - kFirstHot), {});
  } else if (choice < 800) {  // It changes back and forth, and leaves the watermark alone.
    const auto key = kFirstFlipping + below(kKeys - kFirstFlipping);
    Record record = source.at(key);
    record.counter = 1 - record.counter;
    write(key, record);
  } else if (choice < 900) {
    update(ordinary, {});
  } else if (choice < 920) {
    update(ordinary, 1s * below(900));  // A late commit.
  } else if (choice < 950) {
    write(ordinary, std::nullopt);
  } else if (choice < 952) {
    for (auto key = kQuiet; key < kFirstHot; ++key) update(key, 1h * below(2));
  } else if (choice < 954 && habits.longest_stall > Duration::zero()) {
    stall_until(clock.now() + (habits.longest_stall * below(100) / 100));
  }
}

void World::write(std::int64_t key, const std::optional<Record>& record) {
  store(source, key, record);
  stream_.push_back({key, record, ++written_});
}

void World::repair(std::int64_t key) {
  lost_rows.erase(key);
  lost_labels.erase(key);
  const auto row = source.find(key);
  write(key, row != source.end() ? std::optional(row->second) : std::nullopt);
}

void World::replicate() {
  const Instant now = clock.now();
  for (; !stream_.empty() && now >= stalled_until_; stream_.pop_front()) {
    streamed_ = stream_.front().position;
    loading_.push_back(stream_.front());
    // Lag rises and falls over minutes.
    loading_.back().due = now + (habits.most_lag * (now.time_since_epoch() / 3s % 100) / 100);
  }
  for (; !loading_.empty() && loading_.front().due <= now; loading_.pop_front()) {
    Change& change = loading_.front();
    applied_ = change.position;
    if (change.record && lost_labels.contains(change.key)) change.record->label = -1;
    if (!lost_rows.contains(change.key)) store(copy, change.key, change.record);
  }
}

// A row that is written may move to any page, even one that a sweep has passed.
void World::store(Table& table, std::int64_t key, std::optional<Record> record) {
  const auto old = table.find(key);
  if (!record) {
    table.erase(key);
    return;
  }
  record->version = ++versions_;
  record->page = old != table.end() && below(4) > 0 ? old->second.page : below(kPages);
  table[key] = *record;
}

}  // namespace driftd::sim
