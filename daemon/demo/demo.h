#pragma once

namespace driftd {

// `driftd demo`: checks a temporary copy before and after planting drift in it. Throws Error when a check fails.
void run_demo();

// `driftd demo --serve`: serves a copy under live writes, which is damaged and repaired in turn, until a signal.
void serve_demo(int port);

}  // namespace driftd
