#pragma once

#include <memory>

#include "connectors/sql/endpoint.h"
#include "connectors/sql/ordered_sums.h"
#include "connectors/sql/transcriber.h"
#include "core/table_reader.h"

namespace driftd {

// A table of any SQL engine.
class SqlReader final : public TableReader, private SliceReader {
 public:
  SqlReader(std::shared_ptr<Endpoint> endpoint, std::shared_ptr<const SqlTable> table);
  SqlReader(const SqlReader&) = delete;
  SqlReader& operator=(const SqlReader&) = delete;
  ~SqlReader() override;

  [[nodiscard]] const TableInfo& info() const override { return table_->info; }
  [[nodiscard]] bool computes(HashScheme scheme, const std::stop_token& stop) override;

  [[nodiscard]] Sums checksums(const Read& read, const Buckets& buckets) override;
  void rows(const Read& read, Projection projection, const RowSink& sink) override;
  void repeated_keys(const SidePlan& plan, const std::stop_token& stop, const RowSink& sink) override;
  [[nodiscard]] std::optional<std::pair<std::int64_t, std::int64_t>> key_bounds(const SidePlan& plan,
                                                                                const std::stop_token& stop) override;
  [[nodiscard]] std::string generation(const std::stop_token& stop) override;
  [[nodiscard]] std::string write_mark(const std::stop_token& stop) override;
  [[nodiscard]] bool is_unchanged(const std::stop_token& stop) override;
  [[nodiscard]] std::optional<Column> digest_of(std::span<const Column> columns, std::uint64_t seed) const override;
  [[nodiscard]] std::vector<Block> blocks(const std::stop_token& stop) override;
  [[nodiscard]] SliceReader* slice_reader(const SidePlan& plan) override;
  [[nodiscard]] KeyOrderReader* key_order_reader(const SidePlan& plan, const std::stop_token& stop) override;
  [[nodiscard]] Aggregates* aggregates() override { return aggregates_.get(); }

  [[nodiscard]] Instant ready_at(Instant now) override { return endpoint_->ready_at(now); }
  [[nodiscard]] Instant sweep_allowed_at(Instant now) const override {
    return next_open(endpoint_->spec().sweep_windows, now);
  }

 private:
  void first_rows(const Read& read, std::span<const Slice> slices, const RowSink& sink) override;
  [[nodiscard]] std::vector<Sum> slice_sums(const Read& read, std::span<const Slice> slices) override;
  [[nodiscard]] Sums bucket_sums(const Read& read, std::span<const Slice> slices, const Buckets& buckets) override;
  // Whether the server passes a probe of guard.h, which `name` tells from the others.
  [[nodiscard]] bool passes(std::string name, const std::function<bool(const std::vector<ProbeType>&)>& probe);
  // Runs the query that `make` gives for each slice. The sink's first value is the number of the slice, from 1.
  void for_each_slice(const Read& read, std::span<const Slice> slices, const std::function<Query(const Read&)>& make,
                      const ValueSink& sink);
  [[nodiscard]] Sums checksums_in_key_order(const Read& read, const Buckets& buckets);
  void rows_at_once(const Read& read, Projection projection, const RowSink& sink);
  void run(const Query& query, const std::stop_token& stop, const ValueSink& sink);

  std::shared_ptr<Endpoint> endpoint_;
  std::shared_ptr<const SqlTable> table_;
  std::unique_ptr<Aggregates> aggregates_;
  OrderedSums ordered_sums_;
  Transcriber transcriber_{*endpoint_, *table_};
};

// A table, and the connection that it was described on.
struct BoundTable {
  std::shared_ptr<Endpoint> endpoint;
  std::shared_ptr<const SqlTable> table;
};

}  // namespace driftd
