#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/result.h"

// The HTML report, and the frame that it shares with the status pages. Parameters named `markup` are not escaped.
namespace driftd::html {

// One file that needs nothing else, and runs no script.
[[nodiscard]] std::string report(std::span<const CheckResult> results);

// A report is still. A status page is live: its script fetches from the daemon.
enum class Kind : std::uint8_t { still, live };

[[nodiscard]] std::string document(Kind kind, std::string_view title, std::string_view bar_markup,
                                   std::string_view main_markup);
// The Content-Security-Policy of a document: only the embedded style and script apply.
[[nodiscard]] const std::string& policy(Kind kind);

// `tone` is the name of a state or of a kind of drift.
[[nodiscard]] std::string badge(std::string_view tone, std::string_view text);
[[nodiscard]] std::string verdict(const CheckResult& result);
// A live page shows it as "5 min ago".
[[nodiscard]] std::string moment(std::optional<Instant> time);

}  // namespace driftd::html
