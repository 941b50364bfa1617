#pragma once

#include <cstdint>

#include "core/error.h"
#include "core/result.h"

namespace driftd {

// Of several, the highest wins.
enum class ExitCode : std::uint8_t { ok = 0, drift = 1, no_verdict = 2, bad_configuration = 3 };

[[nodiscard]] constexpr ExitCode exit_code_of(ErrorKind kind) {
  return kind == ErrorKind::config ? ExitCode::bad_configuration : ExitCode::no_verdict;
}

[[nodiscard]] inline ExitCode exit_code_of(const CheckResult& result) {
  if (result.error) return exit_code_of(result.error->kind);
  if (result.state == State::in_sync) return ExitCode::ok;
  return result.state == State::drift ? ExitCode::drift : ExitCode::no_verdict;
}

}  // namespace driftd
