#!/bin/sh
# A CI step that fails if a new prompt scores worse than the released one. Build first, with `npm run build`.
#   examples/gate/gate.sh examples/gate/prompts/released.txt examples/gate/prompts/friendly.txt   passes
#   examples/gate/gate.sh examples/gate/prompts/released.txt examples/gate/prompts/vague.txt      fails
set -eu
here=$(dirname "$0")
traces=$(mktemp -d)
trap 'rm -r "$traces"' EXIT

node "$here/experiment.mjs" released "$1" "$traces/released.jsonl"
node "$here/experiment.mjs" proposed "$2" "$traces/proposed.jsonl"
# In your own project, this is `npx spanledger compare`.
node "$here/../../dist/cli/main.js" compare --label experiment released proposed "$traces"
