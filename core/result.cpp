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

std::string_view name_of(ErrorKind kind) {
  return nth_name(kind, "config", "schema", "permission", "connection", "locked", "timeout", "cancelled", "query",
                  "internal");
}

}  // namespace driftd
