#!/usr/bin/env bash
# Puts driftd in $RUNNER_TEMP/driftd, from $PACKAGE or else from these sources.
set -euo pipefail

prefix=$RUNNER_TEMP/driftd
mkdir -p "$prefix"
case $PACKAGE in
"") make -C "$(dirname "$0")/../.." install PREFIX="$prefix" ;;
https://*) curl --fail --silent --show-error --location --proto '=https' "$PACKAGE" | tar -xz -C "$prefix" ;;
*) tar -xz -C "$prefix" <"$PACKAGE" ;;
esac
