import { expect, test } from 'vitest';
import { dependencyFaults } from '../../scripts/dependency-rule.mjs';

const manifest = { dependencies: { used: '1' }, peerDependencies: { '@a/peer': '1' }, devDependencies: { tool: '1' } };
const external = (path) => ({ path, external: true });
const inlined = (name) => ({ path: `node_modules/${name}/index.js`, original: name });

test.each([
  [[external('used/sub'), external('node:fs'), inlined('tool')], ['@a/peer/types'], []],
  [[], ['used'], []],
  [[], [], ['used is a dependency, but dist/ never imports it']],
  [[external('used')], ['tool'], ['tool is imported by dist/, but is no dependency']],
  [[external('used'), inlined('stray')], [], ['stray is inlined, but is no dev dependency']],
])('code that imports %j, with types that import %j, has the faults %j', (imports, typeImports, faults) => {
  const result = { metafile: { inputs: { 'src/index.ts': { imports } } } };
  expect(dependencyFaults(manifest, [result], typeImports)).toEqual(faults);
});
