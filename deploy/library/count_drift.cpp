// Checks each comparison of a configuration file, and prints its state and its drifted rows.
#include <iostream>

#include "daemon/library/driftd.h"

int main(int argc, char** argv) try {
  const driftd::Config config = driftd::load_config(argc > 1 ? argv[1] : "driftd.yaml");
  bool in_sync = true;
  for (const driftd::CheckResult& result : driftd::check_all(config)) {
    std::cout << result.comparison << ' ' << name_of(result.state) << ' ' << result.drift.total() << '\n';
    in_sync = in_sync && result.state == driftd::State::in_sync;
  }
  return in_sync ? 0 : 1;
} catch (const driftd::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
