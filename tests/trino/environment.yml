# The Trino server, which is a download of 750 MB and so has an environment of its own.
name: driftd-trino
channels:
  - conda-forge
dependencies:
  - openjdk=17.0.18
  - trino-server=434
