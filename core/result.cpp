#include "core/result.h"

namespace driftd {
namespace {

template <typename Enum, typename... Names>
std::string_view nth_name(Enum value, Names... names) {
  return std::array{std::string_view(names)...}.at(static_cast<std::size_t>(value));
}

}  // namespace

std::string_view name_of(State state) {
  return nth_name(state, "error", "drift", "lagging", "pending", "in_sync", "unknown");
}

std::string_view name_of(Mode mode) { return nth_name(mode, "full", "incremental", "sample"); }

std::string_view name_of(DriftKind kind) { return nth_name(kind, "missing", "extra", "changed", "duplicate"); }

std::string_view name_of(Cause::Kind kind) {
  return nth_name(kind, "null_filled", "nulled", "truncated", "case", "whitespace", "time_shift", "precision_lost",
                  "scaled", "characters_lost", "placeholder", "stale", "gap", "lost_deletes", "other");
}

std::string_view name_of(SchemaChange::Kind kind) {
  return nth_name(kind, "lost", "added", "renamed", "retyped", "narrowed", "nullability");
}

std::string_view name_of(ErrorKind kind) {
  return nth_name(kind, "config", "schema", "permission", "connection", "locked", "timeout", "cancelled", "query",
                  "internal");
}

}  // namespace driftd
