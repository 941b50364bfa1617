#include "core/plan/absent.h"

#include <utility>

namespace driftd {
namespace {

class EmptyReader final : public TableReader {
 public:
  explicit EmptyReader(TableInfo info) : info_(std::move(info)) {}

  [[nodiscard]] const TableInfo& info() const override { return info_; }
  bool computes(HashScheme /*scheme*/, const std::stop_token& /*stop*/) override { return false; }
  Sums checksums(const Read& /*read*/, const Buckets& /*buckets*/) override { return {}; }
  void rows(const Read& /*read*/, Projection /*projection*/, const RowSink& /*sink*/) override {}
  void repeated_keys(const SidePlan& /*plan*/, const std::stop_token& /*stop*/, const RowSink& /*sink*/) override {}
  std::optional<std::pair<std::int64_t, std::int64_t>> key_bounds(const SidePlan& /*plan*/,
                                                                  const std::stop_token& /*stop*/) override {
    return std::nullopt;
  }
  std::string generation(const std::stop_token& /*stop*/) override { return {}; }
  std::string write_mark(const std::stop_token& /*stop*/) override { return {}; }
  Instant ready_at(Instant now) override { return now; }
  [[nodiscard]] Instant sweep_allowed_at(Instant now) const override { return now; }

 private:
  TableInfo info_;
};

}  // namespace

PerSide<std::unique_ptr<TableReader>> readers_without_target(TableInfo source) {
  TableInfo emptied{.name = source.name, .location = source.location, .columns = std::move(source.columns)};
  return {std::make_unique<EmptyReader>(std::move(emptied)), std::make_unique<EmptyReader>(TableInfo{.absent = true})};
}

Plan plan_without_target(const TableInfo& source) {
  const SidePlan side{
      .columns = {{.column = {.kind = Kind::text}, .rule = {.key = true}}}, .key_size = 1, .unique = true};
  Plan plan{.sides = {side, side}};
  for (const Column& column : source.columns) plan.lost_columns.push_back(column.name);
  if (plan.lost_columns.empty()) plan.lost_columns.emplace_back("*");  // PostgreSQL allows a table without columns.
  return plan;
}

}  // namespace driftd
