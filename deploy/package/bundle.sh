#!/usr/bin/env bash
# Usage: bundle.sh BUILT_BINARY PREFIX TOOLCHAIN
# Gives the installed driftd its own copy of the toolchain's libraries, so that it needs nothing from the checkout.
set -euo pipefail
export LC_ALL=C

built=$1
prefix=$2
toolchain=$3
private=$prefix/lib/driftd
here=$(dirname "$0")
PATH=$toolchain/bin:$PATH
bundled=()

bundle() {
  bundled+=("$1")
  install -D -m 644 "$1" "$private/$2"
}

# Replaces a folder in every C string of a file, and pads the string to its old length.
repoint() {
  local file=$1 old=$2 new=$3 pattern padding
  # shellcheck disable=SC2001 # Bash before 5.2 cannot refer to the match.
  pattern=$(sed 's/[][\.*^$|]/\\&/g' <<<"$old")
  printf -v padding '%*s' $((${#old} - ${#new})) ''
  sed -z -i -e ':again' -e "s|$pattern|$new|" -e T -e "s|\$|${padding// /\\x00}|" -e 't again' "$file"
}

# The libraries were built to find certificates, settings and plugins in the toolchain.
use_system_folders() {
  grep -qaF "$toolchain" "$1" || return 0
  repoint "$1" "$toolchain/ssl/cacert.pem" /etc/ssl/certs/ca-certificates.crt
  repoint "$1" "$toolchain/ssl" /etc/ssl
  repoint "$1" "$toolchain/etc" /etc
  repoint "$1" "$toolchain/var" /var
  repoint "$1" "$toolchain" /usr/lib/driftd
}

httpfs=$(find "$toolchain/duckdb" -name httpfs.duckdb_extension)
bundle "$httpfs" "${httpfs##*/}"

while read -r library; do
  [[ $library == "$toolchain"/* ]] || continue
  name=${library##*/}
  bundle "$library" "$name"
  [[ $name != libstdc++* ]] || x86_64-conda-linux-gnu-strip --strip-debug "$private/$name"
  # SQLiteCpp names SQLite by its absolute path.
  patchelf --print-needed "$private/$name" | sed -n '/^\//p' | while read -r needed; do
    patchelf --replace-needed "$needed" "$(patchelf --print-soname "$needed")" "$private/$name"
  done
  # The MySQL client loads its sign-in plugins from a folder beside it.
  [[ $name == libmariadb.so* ]] || continue
  patchelf --set-rpath "\$ORIGIN" "$private/$name"
  for plugin in caching_sha2_password client_ed25519 dialog mysql_clear_password parsec sha256_password; do
    bundle "${library%/*}/plugin/$plugin.so" "plugin/$plugin.so"
    patchelf --set-rpath "\$ORIGIN/.." "$private/plugin/$plugin.so"
  done
done < <(ldd "$built" "$httpfs" | sed -n 's/.* => \(.*\) (0x.*/\1/p' | sort -u)

patchelf --set-rpath "\$ORIGIN/../lib/driftd" "$prefix/bin/driftd"
patchelf --set-rpath "\$ORIGIN" "$private/libdriftd.so"
for file in "$prefix/bin/driftd" "$private"/*.* "$private"/plugin/*; do use_system_folders "$file"; done

"$here/notices.sh" "$toolchain" "$prefix/share/doc/driftd" "${bundled[@]}"
mkdir -p "$prefix/share/man/man1"
"$here/manual.sh" "$built" | gzip -9n >"$prefix/share/man/man1/driftd.1.gz"
