#!/usr/bin/env bash
# Usage: bundle.sh BUILT_BINARY PREFIX TOOLCHAIN
# Gives PREFIX/bin/driftd its own copy of the toolchain's libraries, so that it needs nothing from the checkout.
set -euo pipefail

built=$1
prefix=$2
toolchain=$3
PATH=$toolchain/bin:$PATH

httpfs=$(find "$toolchain/duckdb" -name httpfs.duckdb_extension)
install -D -m 644 "$httpfs" "$prefix/lib/driftd/${httpfs##*/}"

ldd "$built" "$httpfs" | sed -n 's/.* => \(.*\) (0x.*/\1/p' | sort -u | while read -r library; do
  [[ $library == "$toolchain"/* ]] || continue
  copy=$prefix/lib/driftd/${library##*/}
  install -D -m 644 "$library" "$copy"
  # SQLiteCpp names SQLite by its absolute path.
  patchelf --print-needed "$copy" | sed -n '/^\//p' | while read -r needed; do
    patchelf --replace-needed "$needed" "$(patchelf --print-soname "$needed")" "$copy"
  done
  # The MySQL client loads its sign-in plugins from a folder beside it.
  [[ $library == */libmariadb.so* ]] || continue
  patchelf --set-rpath "\$ORIGIN" "$copy"
  for plugin in caching_sha2_password client_ed25519 dialog mysql_clear_password parsec sha256_password; do
    install -D -m 644 "${library%/*}/plugin/$plugin.so" "${copy%/*}/plugin/$plugin.so"
    patchelf --set-rpath "\$ORIGIN/.." "${copy%/*}/plugin/$plugin.so"
  done
done
patchelf --set-rpath "\$ORIGIN/../lib/driftd" "$prefix/bin/driftd"
