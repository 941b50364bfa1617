#pragma once

#include <optional>
#include <string_view>

#include "core/clock.h"

namespace driftd {

// Sends a message of the sd_notify protocol without blocking. Does nothing without $NOTIFY_SOCKET.
void notify_systemd(std::string_view message);
void notify_systemd_of_reload();

// How long systemd waits for WATCHDOG=1, if it watches this process.
[[nodiscard]] std::optional<Duration> watchdog_timeout();

}  // namespace driftd
