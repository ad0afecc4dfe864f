import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build, transform } from 'esbuild';
import { buildPage } from './build-page.mjs';
import { buildTypes } from './build-types.mjs';
import { dependencyFaults, externalPackages } from './dependency-rule.mjs';
import { entryPoints, manifest } from './entry-points.mjs';
import { licensesOf } from './licenses.mjs';
import { requiredAsImports } from './required-as-imports.mjs';

const node = { platform: 'node', target: 'node20.6' };
const external = [...externalPackages(manifest), './load-table.cjs'];
const common = { ...node, bundle: true, format: 'esm', metafile: true, external };

rmSync('dist', { recursive: true, force: true });
const tableLoader = await build({
  ...common,
  entryPoints: ['esm', 'cjs', 'cli'].map((to) => ({ in: 'src/core/pricing/load-table.cjs', out: `${to}/load-table` })),
  format: 'cjs',
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
});

const library = await build({
  ...common,
  entryPoints: entryPoints.map(({ source, output }) => ({ in: source, out: output })),
  splitting: true,
  plugins: [requiredAsImports(external)],
  outdir: 'dist/esm',
});
// esbuild shares code between entry points only in ESM, so CommonJS is made from those files.
for (const path of Object.keys(library.metafile.outputs)) {
  const { code } = await transform(readFileSync(path), {
    ...node,
    format: 'cjs',
    supported: { 'dynamic-import': false },
  });
  writeFileSync(path.replace('dist/esm', 'dist/cjs'), code);
}
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n');

const cli = await build({ ...common, entryPoints: ['src/cli/main.ts'], splitting: true, outdir: 'dist/cli' });
const results = [tableLoader, library, cli, await buildPage()];
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licensesOf(results));

const faults = dependencyFaults(manifest, results, buildTypes(entryPoints));
if (faults.length > 0) throw new Error(`package.json does not match the build:\n${faults.join('\n')}`);
