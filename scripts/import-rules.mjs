// The dependency rules of src/, which `npm run lint` checks. Imports of types count too.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

/** A folder may import only from those before it. docs/architecture.md says what each holds. */
const ORDER = [
  'core',
  ...['runtime', 'context', 'recorder', 'export', 'processor', 'budgets', ''].map((part) => `tracer/${part}`),
  ...['index', 'evals', 'adapters', 'ledger', 'server', 'ui', 'cli'],
];
const rank = (file) => ORDER.findIndex((folder) => file.startsWith(folder));
const adapter = (file) => /^adapters\/([^/]+)\//.exec(file)?.[1];
const RULES = {
  'imports point only up the list': (from, to) => rank(to) > rank(from),
  'no adapter imports another': (from, to) => adapter(from) && adapter(to) && adapter(from) !== adapter(to),
  'core does no I/O': (from, to) => rank(from) === 0 && /^node:(?!crypto|querystring|util\/types|buffer)/.test(to),
};

const imports = new Map();
for (const path of readdirSync('src', { recursive: true }).filter((name) => /\.tsx?$/.test(name))) {
  const file = path.replaceAll('\\', '/').replace(/\.tsx?$/, '.js');
  const names = [...readFileSync(`src/${path}`, 'utf8').matchAll(/(?:from |import ?\(?)'((?:\.|node:)[^']+)'/g)];
  imports.set(
    file,
    names.map(([, name]) => (name.startsWith('.') ? posix.join(posix.dirname(file), name) : name)),
  );
}

const faults = [];
const done = new Set();
function visit(file, trail) {
  if (trail.includes(file)) faults.push(`no circles: ${[...trail.slice(trail.indexOf(file)), file].join(' → ')}`);
  if (done.has(file) || !imports.has(file)) return;
  done.add(file);
  if (rank(file) < 0) faults.push(`every folder is on the list: ${file}`);
  for (const target of imports.get(file)) {
    for (const [rule, breaks] of Object.entries(RULES))
      if (breaks(file, target)) faults.push(`${rule}: ${file} → ${target}`);
    visit(target, [...trail, file]);
  }
}
for (const file of imports.keys()) visit(file, []);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
