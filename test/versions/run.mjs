// Runs the adapters' conformance suites on the oldest and the newest version that each peer range allows.
// Usage: npm run test:versions [-- oldest|newest [TEST FILTER…]]
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { manifest } from '../../scripts/entry-points.mjs';
import { companionVersions, peerVersions } from './choose.mjs';

const ENDS = ['oldest', 'newest'];
const [chosenEnd, ...filters] = process.argv.slice(2);
assert(!chosenEnd || ENDS.includes(chosenEnd), 'The first argument is oldest or newest');

// Only the frameworks are installed. Node finds the rest one folder up, in a link to the project's own packages.
const root = mkdtempSync(join(tmpdir(), 'spanledger-versions-'));
symlinkSync(resolve('node_modules'), join(root, 'node_modules'));
try {
  for (const end of chosenEnd ? [chosenEnd] : ENDS) check(end, join(root, end));
} finally {
  rmSync(root, { recursive: true });
}

function check(end, folder) {
  const peers = peerVersions(end);
  const dependencies = { ...peers, ...companionVersions(peers) };
  console.log(`The ${end} versions:`, dependencies);

  mkdirSync(folder);
  for (const path of ['src', 'test', 'examples', 'schema', 'scripts', 'vitest.config.ts', 'tsconfig.json']) {
    cpSync(path, join(folder, path), { recursive: true, filter: (from) => !from.endsWith('node_modules') });
  }
  const { name, type, exports } = manifest;
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name, type, exports, dependencies, overrides: peers }));

  const env = { ...process.env, XDG_STATE_HOME: join(folder, 'state') };
  const run = (command, args) => execFileSync(command, args, { cwd: folder, env, stdio: 'inherit' });
  // Shallow, so that a framework's own zod does not hide ours.
  const layout = ['--install-strategy=shallow', '--legacy-peer-deps'];
  run('npm', ['install', ...layout, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']);
  const tests = filters.length > 0 ? filters : ['conformance.test.ts', 'bedrock/runtime', 'bedrock/agentcore'];
  run(resolve('node_modules/.bin/vitest'), ['run', '--config', 'test/versions/vitest.config.ts', ...tests]);

  const loaded = new Set(readFileSync(join(folder, 'loaded.txt'), 'utf8').split('\n'));
  const loadedPeers = [...loaded].filter((id) => peers[id.slice(0, id.lastIndexOf('@'))]).sort();
  const wanted = Object.entries(peers).map(([peer, version]) => `${peer}@${version}`);
  // A filter may leave a framework out, but never lets another version in.
  const expected = filters.length > 0 ? wanted.filter((id) => loaded.has(id)) : wanted;
  assert.deepEqual(loadedPeers, expected.sort(), `The tests did not load the ${end} versions: ${loadedPeers}`);
  console.log('Loaded:', loadedPeers.join(', '));
}
