import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build, transform } from 'esbuild';
import { buildPage } from './build-page.mjs';
import { licensesOf } from './licenses.mjs';

const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const entryPoints = {
  index: 'src/index.ts',
  evals: 'src/evals/index.ts',
  'openai-agents': 'src/adapters/openai-agents/index.ts',
  bedrock: 'src/adapters/bedrock/index.ts',
  langgraph: 'src/adapters/langgraph/index.ts',
  'ag-ui': 'src/adapters/ag-ui/index.ts',
};
// Importing zod takes 60 ms; the part that the library uses, inlined, takes a few. Dev dependencies are inlined too.
const inlined = ['zod', 'protobufjs'];
const external = Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !inlined.includes(name));
const node = { platform: 'node', target: 'node20.6' };
const common = { ...node, bundle: true, format: 'esm', metafile: true, external: [...external, './load-table.cjs'] };

rmSync('dist', { recursive: true, force: true });
for (const folder of ['esm', 'cjs', 'cli']) {
  mkdirSync(`dist/${folder}`, { recursive: true });
  copyFileSync('src/core/pricing/load-table.cjs', `dist/${folder}/load-table.cjs`);
}

const library = await build({ ...common, entryPoints, splitting: true, outdir: 'dist/esm' });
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

const cli = await build({ ...common, entryPoints: ['src/cli/main.ts'], outfile: 'dist/cli/main.js' });
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licensesOf([library, cli, await buildPage()]));

const declarations = ['--noCheck', '--declaration', '--emitDeclarationOnly', '--outDir', 'dist/esm/types'];
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...declarations], { stdio: 'inherit' });
for (const internal of ['cli', 'server', 'ledger']) rmSync(`dist/esm/types/${internal}`, { recursive: true });
cpSync('dist/esm/types', 'dist/cjs/types', { recursive: true });
