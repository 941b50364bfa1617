#pragma once

#include <string>

#include "config/config.h"
#include "core/result.h"

namespace driftd {

// The JSON that announces a change from `previous` to the result's state. It holds no key.
[[nodiscard]] std::string webhook_payload(WebhookConfig::Format format, State previous, const CheckResult& result);

}  // namespace driftd
