#pragma once

#include <string_view>

namespace driftd {

// Call first. A closed pipe or a limit on file size then fails the write instead of ending the process, and no socket
// or file can take the place of a closed stream.
void guard_standard_streams();

// Writes to standard output and flushes. Throws Error.
void print_out(std::string_view text);

// Writes to standard error, where a failure has nowhere to be reported.
void print_err(std::string_view text) noexcept;
// One line on standard error, after the program's name.
void complain(std::string_view message);

}  // namespace driftd
