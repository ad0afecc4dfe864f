#!/bin/sh
# The AI SDK needs Node 22, so its tests have their own install.
set -eu
cd "$(dirname "$0")/../.."
node_bin=$(scripts/node-bin.sh 22)
export PATH="$node_bin:$PATH"
npm ci --prefix test/vercel-ai --no-audit --no-fund
exec node_modules/.bin/vitest run --config test/vercel-ai/vitest.config.ts "$@"
