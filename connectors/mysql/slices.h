#pragma once

#include <cstdint>
#include <string>

#include "connectors/sql/endpoint.h"

namespace driftd::mysql {

// Maps positions to the integers in the first column of a primary key, by which InnoDB orders the rows.
struct KeyScale {
  std::string column;
  Int128 origin = 0;
  int shift = 0;  // A position holds 2^shift keys.

  [[nodiscard]] std::string condition(const Slice& slice) const;
};

// Gives the table an extent along that column, if it is large enough to need one. `bytes` is its size.
[[nodiscard]] KeyScale add_extent(Endpoint& endpoint, const Column& key, std::uint64_t bytes, SqlTable& table,
                                  const std::stop_token& stop);

// SqlTable::lies_in_order_of, for a primary key that starts with the whole of this column.
[[nodiscard]] decltype(SqlTable::lies_in_order_of) order_by_primary_key(const Column& key, bool mariadb);

}  // namespace driftd::mysql
