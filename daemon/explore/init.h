#pragma once

namespace driftd {

// `driftd init`: asks and writes a file when standard input and output are a terminal, else prints a starter.
// Throws Error.
void run_init();

}  // namespace driftd
