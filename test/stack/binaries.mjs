// Builds or downloads each program from the manifest in the folder of its name, once per manifest.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'spanledger-stack');

const goBuild = (module) => (path) => [['go', 'build', '-buildvcs=false', '-ldflags=-s -w', '-o', path, module]];

/** The commands that leave a program at `path`, which is then moved. */
const RECIPES = {
  collector: goBuild('.'),
  sumdb: goBuild('.'),
  jaeger: goBuild('github.com/jaegertracing/jaeger/cmd/jaeger'),
  kafka: (path) => [
    ['mvn', '-q', '-B', 'dependency:copy-dependencies', `-DoutputDirectory=${path}`, `-DmarkersDirectory=${path}`],
  ],
  chdb: (path) => [
    ['python3', '-m', 'venv', path],
    // Its dependencies are for data frames only.
    [join(path, 'bin/python'), '-m', 'pip', 'install', '-q', '--no-deps', '-r', 'requirements.txt'],
  ],
  prometheus: (path) => [['micromamba', 'create', '-q', '-y', '-p', path, '-f', 'environment.yml']],
};

export function binary(name) {
  const manifest = fileURLToPath(new URL(name, import.meta.url));
  const hash = createHash('sha256');
  for (const file of readdirSync(manifest).sort()) hash.update(readFileSync(join(manifest, file)));
  const path = join(CACHE, `${name}-${hash.digest('hex').slice(0, 16)}`);
  if (existsSync(path)) return path;

  console.log(`Preparing ${name} in ${path}. The first time can take minutes.`);
  const partial = `${path}.${process.pid}`;
  for (const [command, ...args] of RECIPES[name](partial)) {
    execFileSync(command, args, { cwd: manifest, env: { ...process.env, CGO_ENABLED: '0' }, stdio: 'inherit' });
  }
  renameSync(partial, path);
  return path;
}

/** Vitest's global setup: keeps the builds out of any test's time limit. */
export function setup() {
  for (const name of Object.keys(RECIPES)) binary(name);
}
