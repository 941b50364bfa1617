#pragma once

#include <string>
#include <vector>

#include "connectors/sql/endpoint.h"

namespace driftd::postgres {

struct Attribute {
  Column column;
  std::string number;  // As indexes name it.
  bool not_null = false;
};

// A domain counts as its base type. `relation` is an OID.
[[nodiscard]] std::vector<Attribute> describe_columns(Endpoint& endpoint, const std::string& relation,
                                                      const std::stop_token& stop);

// The columns of a SELECT without a LIMIT, which is planned but gives no rows.
[[nodiscard]] std::vector<Attribute> describe_result(Endpoint& endpoint, const std::string& select,
                                                     const std::stop_token& stop);

// A column of a built-in type, which `type` names as pg_type does.
[[nodiscard]] Column column_of(const std::string& name, const std::string& type, int modifier = -1);

// See Engine::probe_types.
[[nodiscard]] std::vector<ProbeType> probe_types();

}  // namespace driftd::postgres
