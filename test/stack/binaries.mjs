// Builds the collector, Jaeger and a checker of seals from the Go manifests beside this file, once per manifest.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const GO_PACKAGES = { collector: '.', sumdb: '.', jaeger: 'github.com/jaegertracing/jaeger/cmd/jaeger' };
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'spanledger-stack');

export function binary(name) {
  const manifest = fileURLToPath(new URL(name, import.meta.url));
  const hash = createHash('sha256');
  for (const file of readdirSync(manifest).sort()) hash.update(readFileSync(join(manifest, file)));
  const path = join(CACHE, `${name}-${hash.digest('hex').slice(0, 16)}`);
  if (existsSync(path)) return path;

  console.log(`Building ${name} with Go into ${path}. The first build takes minutes.`);
  const partial = `${path}.${process.pid}`;
  execFileSync('go', ['build', '-buildvcs=false', '-ldflags=-s -w', '-o', partial, GO_PACKAGES[name]], {
    cwd: manifest,
    env: { ...process.env, CGO_ENABLED: '0' },
    stdio: 'inherit',
  });
  renameSync(partial, path);
  return path;
}

/** Vitest's global setup: keeps the builds out of any test's time limit. */
export function setup() {
  for (const name of Object.keys(GO_PACKAGES)) binary(name);
}
