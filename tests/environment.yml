# The servers and tools that the tests and benchmarks run.
name: driftd-test
channels:
  - conda-forge
dependencies:
  - actionlint=1.7.12
  - cryptography=50.0.2
  - docker-compose=5.5.1
  - duckdb-cli=1.5.1
  - jsonschema=4.26.0
  - kubernetes-helm=4.2.0
  - mysql-client=9.6.0
  - mysql-server=9.6.0
  - openssl=3.6.5
  - postgresql=18.6
  - prometheus=2.34.0
  - psycopg=3.3.3
  - pymysql=1.2.0
  - pytest=9.1.1
  - python-duckdb=1.5.1
  - python=3.12.15
  - pyyaml=6.0.3
  - seaweedfs=4.18
  - sqlglot=28.10.1
