# The older server that `make test-mysql8` runs the MySQL tests on.
name: driftd-mysql8
channels:
  - conda-forge
dependencies:
  - mysql-server=8.4.2
