import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import semver from 'semver';
import { manifest } from '../../scripts/entry-points.mjs';

// The one required peer, the OpenTelemetry API, goes with an SDK: test/install tries both of its versions.
const frameworks = Object.entries(manifest.peerDependencies).filter(
  ([name]) => manifest.peerDependenciesMeta[name]?.optional,
);

/** The published versions in a range, newest first. */
function published(name, range) {
  const query = ['view', `${name}@${range}`, 'name', 'version', 'peerDependencies', '--json'];
  const found = JSON.parse(execFileSync('npm', query, { encoding: 'utf8', maxBuffer: 2 ** 26 }));
  return [found].flat().sort((a, b) => semver.rcompare(a.version, b.version));
}

/** The version of each optional peer at one end of its range. */
export function peerVersions(end) {
  const pick = (name, range) => (end === 'oldest' ? semver.minVersion(range) : published(name, range)[0]).version;
  return Object.fromEntries(frameworks.map(([name, range]) => [name, pick(name, range)]));
}

/** The tests' other packages that build on a peer, such as `langchain`: of each, the newest that accepts `peers`. */
export function companionVersions(peers) {
  const accepts = ({ peerDependencies = {} }) =>
    Object.entries(peerDependencies).every(([name, range]) => !peers[name] || semver.satisfies(peers[name], range));
  const companions = Object.keys(manifest.devDependencies)
    .map((name) => JSON.parse(readFileSync(`node_modules/${name}/package.json`, 'utf8')))
    .filter(({ name, peerDependencies = {} }) => !peers[name] && Object.keys(peerDependencies).some((on) => peers[on]));
  return Object.fromEntries(
    companions.map((own) => {
      const fitting = accepts(own) ? own : published(own.name, `${semver.major(own.version)}.x`).find(accepts);
      if (!fitting) throw new Error(`No version of ${own.name} accepts ${JSON.stringify(peers)}`);
      return [own.name, fitting.version];
    }),
  );
}
