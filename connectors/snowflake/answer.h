#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/http/client.h"
#include "connectors/sql/transport.h"
#include "core/error.h"

// Reads the bodies that the SQL API answers with.
namespace driftd::snowflake {

// What is said of a statement besides its rows. Each part is empty when the answer lacks it.
struct Status {
  std::string handle;
  std::string code;
  std::string sql_state;
  std::string message;
};

[[nodiscard]] Status status_of(const HttpResponse& response);

// The failure that an answer reports. It quotes Snowflake's message only where that can hold no value of a row.
[[nodiscard]] Error failure_of(const HttpResponse& response, const Query& query);

// Delivers the rows of one result, a partition at a time. Throws Error unless each is whole.
class ResultReader {
 public:
  ResultReader(const Query& query, const ValueSink& sink) : query_(query), sink_(sink) {}

  // The first partition, which describes all of them.
  void read_first(const std::string& body);
  void read_partition(std::size_t number, const std::string& body);

  [[nodiscard]] std::size_t partitions() const { return row_counts_.size(); }
  // When the statement began, by Snowflake's clock.
  [[nodiscard]] std::optional<Instant> created() const { return created_; }

 private:
  const Query& query_;
  const ValueSink& sink_;
  std::vector<std::uint64_t> row_counts_;  // By partition.
  std::size_t columns_ = 0;
  std::optional<Instant> created_;
};

}  // namespace driftd::snowflake
