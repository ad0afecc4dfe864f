import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { entryPoints } from '../../scripts/entry-points.mjs';
import { codeBlocks, typeCheck } from './consumer.js';

const pages = [
  'README.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

test('every TypeScript example in the docs type-checks against the built package', async () => {
  // Inside the package, so that 'spanledger' resolves to its own exports.
  const folder = mkdtempSync('test/install/.examples-');
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const files = pages.flatMap((page) =>
    codeBlocks(page).map((code, index) => {
      const file = `${basename(page, '.md')}-${index}.mts`;
      writeFileSync(join(folder, file), code);
      return file;
    }),
  );
  expect(files.length).toBeGreaterThan(10);
  await typeCheck(folder, files, { skipLibCheck: true, rootDir: '.' });
});

test('the shipped declarations of every entry point resolve', async () => {
  const folder = mkdtempSync('test/install/.types-');
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const files = ['all.mts', 'all.cts'];
  for (const file of files) {
    writeFileSync(join(folder, file), entryPoints.map(({ specifier }) => `import '${specifier}';`).join('\n'));
  }
  const errors = await typeCheck(folder, files, { rootDir: '.' }).then(
    () => [],
    (error) => error.message.split('\n').filter((line) => line.includes('error TS')),
  );
  // The frameworks' own declarations are not ours to mend.
  expect(errors.filter((line) => !/^[^(]*node_modules\//.test(line))).toEqual([]);
});

test.each(pages)('the links in %s lead to files', (page) => {
  const prose = readFileSync(page, 'utf8').replace(/^```[\s\S]*?^```/gm, '');
  const targets = [...prose.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target);
  expect(targets.filter((target) => !existsSync(join(dirname(page), target)))).toEqual([]);
});
