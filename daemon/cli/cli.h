#pragma once

namespace driftd {

// Runs the command that the arguments name, and returns the exit code.
[[nodiscard]] int run_cli(int argc, const char* const* argv);

}  // namespace driftd
