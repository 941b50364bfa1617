#pragma once

#include <string>
#include <vector>

#include "config/config.h"
#include "core/clock.h"

namespace driftd {

struct AckArguments {
  std::string comparison;         // With --list, empty stands for all.
  std::vector<std::string> keys;  // --key: a value, or a JSON array as results list it.
  bool all = false;
  std::string reason;
  std::string duration;  // --for
  bool list = false;
  bool revoke = false;
  bool json = false;
};

// `driftd ack`: adds, lists or revokes acknowledgements in the history, and returns what to print. It changes all that
// was asked or nothing. Throws Error, of kind `config` for a bad argument.
[[nodiscard]] std::string run_ack(const Config& config, const AckArguments& arguments, const Clock& clock);

}  // namespace driftd
