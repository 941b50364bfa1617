#include "daemon/cli/cli.h"
