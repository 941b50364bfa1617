"""Usage: python -m tests.support.snowflake COMMAND...

Runs the command with DRIFTD_TEST_SNOWFLAKE set to a connection's keys, as JSON. Those are a new stand-in's, unless
the variable is set already.
"""

import json
import os
import signal
import subprocess
import sys

from tests.support.snowflake.server import stand_in

VARIABLE = "DRIFTD_TEST_SNOWFLAKE"


def main(command: list[str]) -> int:
    if not command:
        sys.exit(__doc__)
    if os.environ.get(VARIABLE):
        return subprocess.call(command)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with stand_in() as server:
        return subprocess.call(command, env={**os.environ, VARIABLE: json.dumps(server.keys())})


sys.exit(main(sys.argv[1:]))
