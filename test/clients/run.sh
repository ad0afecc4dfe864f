#!/bin/sh
# These clients need Node 22, so their tests have their own install.
set -eu
cd "$(dirname "$0")/../.."
node_bin=$(scripts/node-bin.sh 22)
export PATH="$node_bin:$PATH"
npm ci --prefix test/clients --no-audit --no-fund
exec node_modules/.bin/vitest run --config test/clients/vitest.config.ts "$@"
