import { readFileSync } from 'node:fs';
import { posix } from 'node:path';

export const manifest = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));

/** The code among package.json's `exports`. An entry's declarations lie where its source does, under another root. */
export const entryPoints = Object.entries(manifest.exports)
  .filter(([, target]) => target.import)
  .map(([path, { import: esm }]) => ({
    specifier: posix.join(manifest.name, path),
    source: esm.types.replace('./dist/esm/types/', 'src/').replace(/\.d\.ts$/, '.ts'),
    output: posix.basename(esm.default, '.js'),
    types: posix.normalize(esm.types),
  }));
