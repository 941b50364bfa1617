#!/usr/bin/env bash
# Usage: bundle.sh BUILT_BINARY PREFIX TOOLCHAIN
# Gives PREFIX/bin/driftd its own copy of the toolchain's libraries, so that it needs nothing from the checkout.
set -euo pipefail

built=$1
prefix=$2
toolchain=$3
PATH=$toolchain/bin:$PATH

ldd "$built" | sed -n 's/.* => \(.*\) (0x.*/\1/p' | while read -r library; do
  [[ $library == "$toolchain"/* ]] || continue
  copy=$prefix/lib/driftd/${library##*/}
  install -D -m 644 "$library" "$copy"
  # SQLiteCpp names SQLite by its absolute path.
  patchelf --print-needed "$copy" | sed -n '/^\//p' | while read -r needed; do
    patchelf --replace-needed "$needed" "$(patchelf --print-soname "$needed")" "$copy"
  done
done
patchelf --set-rpath "\$ORIGIN/../lib/driftd" "$prefix/bin/driftd"
