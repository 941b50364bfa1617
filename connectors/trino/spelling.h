#pragma once

#include <string>

#include "core/plan/plan.h"

// Trino's SQL for the canonical texts of core/values. Each gives NULL for NULL.
namespace driftd::trino {

// The same value. An expression becomes one Java method, which may have 64 KB at most, but a lambda gets its own.
[[nodiscard]] std::string in_own_method(const std::string& value);

[[nodiscard]] std::string hex_of(const std::string& bytes);

// A time or timestamp in UTC, without its zone.
[[nodiscard]] std::string in_utc(const Column& column);

// The value by its own kind, at the rule's precision. Bytes are the caller's to spell.
[[nodiscard]] std::string value_text(const PlannedColumn& planned);

// The 64 bits of a float at the rule's precision, in hex.
[[nodiscard]] std::string float_bits(const PlannedColumn& planned);

}  // namespace driftd::trino
