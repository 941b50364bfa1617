#!/usr/bin/env bash
# Usage: manual.sh BINARY
# Prints the man page, whose commands and options are the binary's own help.
set -euo pipefail

driftd=$1

as_is() {
  echo .nf
  sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/^/\\\&/' -e 's/ *$//' | uniq
  echo .fi
}

cat <<TEXT
.TH DRIFTD 1 "" "$("$driftd" --version)"
.SH NAME
driftd \\- keep proving that copies of tables match their source
.SH SYNOPSIS
.B driftd
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
driftd compares tables in PostgreSQL, MySQL, DuckDB, SQLite, Trino, Snowflake and files by checksums,
and tells replication lag from drift. It only reads.
.SH COMMANDS
TEXT
for command in $("$driftd" --help | sed -n '/^SUBCOMMANDS/,$s/^  \([a-z]\+\) .*/\1/p'); do
  echo ".SS $command"
  (exec -a driftd "$driftd" "$command" --help) | as_is
done
cat <<'TEXT'
.SH EXIT STATUS
0 in sync, 1 drift, 2 no verdict, 3 bad configuration or arguments.
.SH FILES
.TP
.I /etc/driftd/driftd.yaml
The configuration that the systemd units read.
.TP
.I share/doc/driftd
Under the installation's prefix: the manual, and example configurations.
TEXT
