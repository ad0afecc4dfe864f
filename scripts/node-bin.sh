#!/bin/sh
# Prints the bin folder of a Node major version, installing it from conda-forge on first use.
# Usage: PATH="$(scripts/node-bin.sh 22):$PATH" node --version
set -eu

major=${1:-}
case $major in
  '' | *[!0-9]*) echo "usage: $0 MAJOR (such as 22)" >&2; exit 2 ;;
esac

is_major() {
  [ "$("$1" -p 'process.versions.node.split(".")[0]' 2>/dev/null)" = "$major" ]
}

if is_major node; then
  dirname "$(command -v node)"
  exit
fi

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/spanledger-dev/node-$major
if ! is_major "$prefix/bin/node"; then
  if ! command -v micromamba >/dev/null; then
    echo "Node $major is needed: put it on PATH, or install micromamba so that this script can fetch it." >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "nodejs=$major" >&2
fi
echo "$prefix/bin"
