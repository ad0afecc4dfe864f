import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { posix } from 'node:path';

const EMITTED = 'dist/all-types';
const COMMENT = /\/\*[\s\S]*?\*\//g;
const IMPORT = /(?:\bfrom |\bimport ?\(?)['"]([^'"]+)['"]/g;

/** Ships the declarations that the entry points reach, failing if one is missing. Returns what they import. */
export function buildTypes(entryPoints) {
  const options = ['--noCheck', '--declaration', '--emitDeclarationOnly', '--outDir', EMITTED];
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...options], { stdio: 'inherit' });

  const files = new Set(entryPoints.map(({ types }) => posix.relative('dist/esm/types', types)));
  const imports = [];
  for (const file of files) {
    const code = readFileSync(`${EMITTED}/${file}`, 'utf8').replace(COMMENT, '');
    for (const [, name] of code.matchAll(IMPORT)) {
      if (name.startsWith('.')) files.add(posix.join(posix.dirname(file), name.replace(/\.js$/, '.d.ts')));
      else imports.push(name);
    }
    for (const format of ['esm', 'cjs']) cpSync(`${EMITTED}/${file}`, `dist/${format}/types/${file}`);
  }
  rmSync(EMITTED, { recursive: true });
  return imports;
}
