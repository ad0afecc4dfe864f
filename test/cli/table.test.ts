import fc from 'fast-check';
import { markdownTable } from 'markdown-table';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { tableText } from '../../src/cli/terminal.js';

test('a table is laid out as markdown-table would', () => {
  const cell = fc.constantFrom('', 'a', 'acme', '1,200.50', 'a|b', '東京', 'café', '🙂');
  const rows = fc.array(fc.tuple(cell, cell, cell), { minLength: 1 });
  const agrees = fc.property(rows, (cells) => {
    const escaped = cells.map((row) => row.map((text) => text.replace('|', '\\|')));
    const expected = markdownTable(escaped, { align: ['l', 'r', 'r'], stringLength: stringWidth });
    expect(tableText(cells, 1)).toBe(`${expected}\n`);
  });
  fc.assert(agrees, { seed: 1 });
});
