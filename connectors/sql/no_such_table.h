#pragma once

#include <string>

#include "core/error.h"

namespace driftd {

// The database answered, and has no table of that name.
class NoSuchTable : public Error {
 public:
  explicit NoSuchTable(const std::string& message) : Error(ErrorKind::schema, message) {}
};

}  // namespace driftd
