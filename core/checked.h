#pragma once

#include "core/result.h"

namespace driftd {

// Whether a check gave this result. A sample that found nothing has, although its state is unknown.
[[nodiscard]] inline bool was_checked(const CheckResult& result) {
  return result.state != State::unknown || result.mode == Mode::sample;
}

}  // namespace driftd
