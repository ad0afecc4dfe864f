// Usage: node bench/store/run.mjs --spans 1000000 --data-dir FOLDER && node bench/audit/run.mjs FOLDER
// It seals the folder's record afresh, with a key and seals of its own, and writes nothing to the folder.
import { strictEqual } from 'node:assert';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const [dataDir] = process.argv.slice(2);
const bin = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const preload = new URL('../store/usage.mjs', import.meta.url).href;
const work = mkdtempSync(join(tmpdir(), 'spanledger-bench-'));
const seals = join(work, 'seals');

function measure(command, ...args) {
  const { status, output } = spawnSync(
    process.execPath,
    ['--import', preload, bin, command, dataDir, '--seals', seals, ...args],
    {
      stdio: ['ignore', 'pipe', 'inherit', 'pipe'],
      encoding: 'utf8',
    },
  );
  strictEqual(status, 0, output[1]);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(output[3]);
  console.log(
    `${command}: ${((userCPUTime + systemCPUTime) / 1e6).toFixed(1)} s CPU, peak ${Math.round(maxRSS / 1024)} MiB`,
  );
  return output[1];
}

try {
  const [, key] = /Public key: +(.*)/.exec(measure('seal', '--signing-key', join(work, 'key')));
  const spans = JSON.parse(measure('verify', '--key', key, '--format', 'json')).checks.seals.verified;
  const bytes = readdirSync(seals, { recursive: true }).reduce(
    (sum, name) => sum + statSync(join(seals, name)).size,
    0,
  );
  console.log(`${spans} spans verified; the seals take ${Math.round(bytes / spans)} bytes a span`);
  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, load ${loadavg()[0].toFixed(1)}`);
} finally {
  rmSync(work, { recursive: true });
}
