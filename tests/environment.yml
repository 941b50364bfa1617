# The servers and tools that the tests and benchmarks run.
name: driftd-test
channels:
  - conda-forge
dependencies:
  - docker-compose=5.5.1
  - duckdb-cli=1.5.1
  - openssl=3.6.5
  - postgresql=18.6
  - prometheus=2.34.0
  - psycopg=3.3.3
  - pytest=9.1.1
  - python=3.12.15
  - pyyaml=6.0.3
