import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';

const exec = promisify(execFile);

/** Runs a command, and on failure shows all that it printed. */
export function run(command, args, options = {}) {
  return exec(command, args, { maxBuffer: 2 ** 26, ...options }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
}

export function codeBlocks(file) {
  return [...readFileSync(file, 'utf8').matchAll(/^```ts\n([\s\S]*?)^```/gm)].map(([, code]) => code);
}

export async function typeCheck(folder, files, compilerOptions = {}) {
  const strict = {
    strict: true,
    module: 'nodenext',
    target: 'es2023',
    noEmit: true,
    types: ['node'],
    ...compilerOptions,
  };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions: strict, files }));
  return run(resolve('node_modules/.bin/tsc'), ['-p', folder]);
}

/** A new project outside the checkout, with `packages` installed on the given Node. */
export async function installConsumer(folder, nodeMajor, packages) {
  const bin = (await run('scripts/node-bin.sh', [`${nodeMajor}`])).stdout.trim();
  const PATH = `${bin}${delimiter}${process.env.PATH}`;
  const inside = (command, args, env = process.env) => run(command, args, { cwd: folder, env: { ...env, PATH } });
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "name": "consumer", "private": true }');
  const { stderr } = await inside('npm', [
    'install',
    '--no-audit',
    '--no-fund',
    '--prefer-offline',
    '--loglevel=warn',
    ...packages,
  ]);
  return { folder, PATH, inside, installLog: stderr };
}

/** Writes a program as ESM, as CommonJS, and as bundles in a folder with no node_modules. Returns their paths. */
export async function inEveryFormat(folder, source) {
  const imports = source.match(/^import .*$/gm).join('\n');
  const wrapped = `${imports}\n(async () => {\n${source.replace(/^import .*$/gm, '')}\n})();`;
  const [esm, cjs, bundle] = [join(folder, 'app.mjs'), join(folder, 'app.cjs'), `${folder}-bundle.cjs`];
  writeFileSync(esm, wrapped);
  const options = { entryPoints: [esm], bundle: true, platform: 'node', logLevel: 'error' };
  await build({ ...options, outfile: cjs, packages: 'external' });
  // SDK 3.x reads import.meta.url, which a CommonJS bundle lacks.
  await build({ ...options, outfile: bundle, define: { 'import.meta.url': '__filename' } });
  return [esm, cjs, bundle];
}
