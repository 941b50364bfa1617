#!/usr/bin/env bash
# Usage: toolchain.sh FOLDER ENVIRONMENT_FILE
# Creates the conda environment unless FOLDER already holds it. FOLDER/stamp changes whenever it is created.
set -euo pipefail

prefix=$(realpath -m "$1")
file=$2
wanted="$prefix $(sha256sum <"$file")" # An environment cannot be moved, so its place counts too.
[[ -f $prefix/stamp && $(<"$prefix/stamp") == "$wanted" ]] && exit 0

if [[ $(uname -sm) != "Linux x86_64" ]]; then
  echo "The pinned toolchain is for Linux on x86-64. Elsewhere, build the image in deploy/Dockerfile." >&2
  exit 1
fi

# An activated shell knows its installer by a variable, and may not have it on PATH.
installer=$(type -P micromamba "${MAMBA_EXE:-mamba}" "${CONDA_EXE:-conda}" | head -n 1 || true)
if [[ -z $installer ]]; then
  cat >&2 <<'TEXT'
driftd takes its compiler and libraries from conda-forge, which needs micromamba, mamba or conda.
micromamba is one file and needs no root. Install it, open a new shell and run make again:

  bash <(curl -L https://micro.mamba.pm/install.sh)
TEXT
  exit 1
fi

echo "Creating $1 from $file with ${installer##*/}. The first download takes a few minutes."
rm -rf "$prefix"
"$installer" env create --yes --prefix "$prefix" --file "$file" </dev/null
echo "$wanted" >"$prefix/stamp"
