# The linters.
name: driftd-lint
channels:
  - conda-forge
dependencies:
  - clang-22=22.1.0  # The built-in headers that clang-tidy needs.
  - clang-format=22.1.0
  - clang-tools=22.1.0
  - mypy=2.3.0
  - python=3.11.17
  - ruff=0.16.9
  - shellcheck=0.11.0
  # For their types.
  - psycopg=3.3.3
  - pytest=9.1.1
