import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build, transform } from 'esbuild';

const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const entryPoints = Object.fromEntries(
  Object.entries({
    index: 'src/index.ts',
    evals: 'src/evals/index.ts',
    'openai-agents': 'src/adapters/openai-agents/index.ts',
    bedrock: 'src/adapters/bedrock/index.ts',
    langgraph: 'src/adapters/langgraph/index.ts',
    'ag-ui': 'src/adapters/ag-ui/index.ts',
  }).filter(([, path]) => existsSync(path)),
);
// Importing zod takes 60 ms; the part that the library uses, inlined, takes a few.
const inlined = ['zod', 'protobufjs'];
const common = {
  bundle: true,
  platform: 'node',
  target: 'node20.6',
  format: 'esm',
  splitting: true,
  external: [
    ...Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !inlined.includes(name)),
    './load-table.cjs',
  ],
};

const library = await build({ ...common, entryPoints, outdir: 'dist/esm', write: false });
rmSync('dist', { recursive: true, force: true });
for (const format of ['esm', 'cjs']) {
  mkdirSync(`dist/${format}`, { recursive: true });
  copyFileSync('src/pricing/load-table.cjs', `dist/${format}/load-table.cjs`);
}
// esbuild shares code between entry points only in ESM, so CommonJS is made from those files.
for (const { path, text } of library.outputFiles) {
  writeFileSync(path, text);
  const { code } = await transform(text, {
    format: 'cjs',
    platform: 'node',
    target: common.target,
    supported: { 'dynamic-import': false },
  });
  writeFileSync(path.replace(/esm(?=[/\\][^/\\]+$)/, 'cjs'), code);
}
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n');

await build({ ...common, splitting: false, entryPoints: ['src/cli/main.ts'], outfile: 'dist/cli/main.js' });
copyFileSync('src/pricing/load-table.cjs', 'dist/cli/load-table.cjs');
await import('./build-page.mjs');

execFileSync(
  process.execPath,
  [
    'node_modules/typescript/bin/tsc',
    '--noCheck',
    '--declaration',
    '--emitDeclarationOnly',
    '--outDir',
    'dist/esm/types',
  ],
  { stdio: 'inherit' },
);
cpSync('dist/esm/types', 'dist/cjs/types', { recursive: true });
