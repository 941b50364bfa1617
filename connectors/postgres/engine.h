#pragma once

#include <memory>
#include <string>

#include "connectors/sql/engine.h"
#include "core/spec.h"

namespace driftd::postgres {

struct Table : SqlTable {
  std::string oid;
  std::string schema;
  std::string name;
  bool in_recovery = false;
  bool has_synchronous_standby = false;
  bool is_subscribed = false;  // Perhaps: its database has a subscription.
};

[[nodiscard]] std::unique_ptr<Engine> make_engine(const ConnectionSpec& spec);

}  // namespace driftd::postgres
