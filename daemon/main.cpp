#include <cstdlib>

#include "daemon/cli/cli.h"

int main(int argc, char** argv) {
  // The system's openssl.cnf is written for its own OpenSSL, and may hold settings that the bundled one refuses.
  setenv("OPENSSL_CONF", "/dev/null", 0);
  return driftd::run_cli(argc, argv);
}
