#pragma once

#include <string>
#include <string_view>

// Questions on the terminal. Each throws Error when the input ends.
namespace driftd {

// The answer without surrounding spaces, or `usual` for an empty one.
[[nodiscard]] std::string ask(std::string_view question, std::string_view usual = {});
// What is typed is not shown.
[[nodiscard]] std::string ask_secret(std::string_view question);
[[nodiscard]] bool confirm(std::string_view question, bool usual);

// One line, with control characters escaped.
void say(std::string_view line);

}  // namespace driftd
