#pragma once

#include <memory>
#include <string>

#include "connectors/sql/engine.h"

namespace driftd::mysql {

struct Table : SqlTable {
  std::string schema;
  std::string name;
  bool is_view = false;
  bool mariadb = false;
};

// For MySQL and MariaDB.
[[nodiscard]] std::unique_ptr<Engine> make_engine(const ConnectionSpec& spec);

}  // namespace driftd::mysql
