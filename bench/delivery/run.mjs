// Usage: node bench/delivery/run.mjs [loss] [backlog] [cost]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

const chosen = process.argv.length > 2 ? process.argv.slice(2) : ['loss', 'backlog', 'cost'];
const outdir = mkdtempSync(join(tmpdir(), 'spanledger-bench-'));
try {
  const entryPoints = chosen.map((name) => `bench/delivery/${name}.ts`);
  buildSync({ entryPoints, outdir, bundle: true, platform: 'node', external: ['esbuild'], logLevel: 'error' });
  for (const name of chosen) {
    console.log(`\n${name}: Node ${process.version}, ${cpus().length} x ${cpus()[0].model}, load ${loadavg()[0]}\n`);
    const env = { ...process.env, NODE_PATH: 'node_modules' };
    execFileSync(process.execPath, [join(outdir, `${name}.js`)], { stdio: 'inherit', env });
  }
} finally {
  rmSync(outdir, { recursive: true });
}
