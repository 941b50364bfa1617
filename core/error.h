#pragma once

#include <cstdint>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>

namespace driftd {

// The kind decides the retry and the exit code, and is the `reason` label of error metrics.
enum class ErrorKind : std::uint8_t {
  config,      // The configuration is wrong whatever the databases hold.
  schema,      // A table or column is absent or unusable.
  permission,  // Sign-in was refused, or a privilege is missing.
  connection,  // Refused, lost or unanswered.
  locked,      // A lock, a recovery conflict, or a table rewritten under the check.
  timeout,
  cancelled,
  query,  // Any other failure that a database reports.
  internal,
};

[[nodiscard]] std::string_view name_of(ErrorKind kind);

// Whether trying again soon may succeed.
[[nodiscard]] constexpr bool is_transient(ErrorKind kind) {
  return kind == ErrorKind::connection || kind == ErrorKind::locked;
}

// The message names the cause, and never holds a secret or a row's value.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

// A failure that is already over, such as a recovery conflict or a table rewrite. The check starts again by itself.
class Conflict : public Error {
 public:
  explicit Conflict(const std::string& message) : Error(ErrorKind::locked, message) {}
};

// Files that the check has read were replaced, so all that it has summed is void.
class Replaced : public Conflict {
 public:
  using Conflict::Conflict;
};

inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(ErrorKind::cancelled, "cancelled");
}

}  // namespace driftd
