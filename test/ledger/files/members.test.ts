import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { packMember, readMembers } from '../../../src/ledger/files/members.js';
import { tempFile } from '../../cli/helpers.js';

const settings = { seed: 7, numRuns: 60 };
const lines = fc
  .array(fc.string({ unit: 'grapheme' }), { minLength: 1, maxLength: 5 })
  .map((texts) => texts.map((text, index) => `${index}${text}\n`));
const packed = (texts) => texts.map((text) => packMember(Buffer.from(text)));

async function read(bytes) {
  const found = [];
  for await (const { text, torn } of readMembers(tempFile(bytes)))
    found.push(text?.toString() ?? (torn ? 'torn' : 'damaged'));
  return found;
}

test('any gzip reader gets the lines, and a cut anywhere leaves the whole requests before it', () =>
  fc.assert(
    fc.asyncProperty(lines, fc.nat(), async (texts, cut) => {
      const members = packed(texts);
      const bytes = Buffer.concat(members);
      expect(gunzipSync(bytes).toString()).toBe(texts.join(''));
      const lost = 1 + (cut % (members.at(-1).length - 1));
      expect(await read(bytes.subarray(0, -lost))).toEqual([...texts.slice(0, -1), 'torn']);
    }),
    settings,
  ));

test('a changed byte costs no other request, and changes no text', () =>
  fc.assert(
    fc.asyncProperty(lines, fc.nat(), fc.nat(), fc.integer({ min: 1, max: 255 }), async (texts, which, where, mask) => {
      const members = packed(texts);
      const index = which % members.length;
      members[index][where % members[index].length] ^= mask;
      const found = (await read(Buffer.concat(members))).join('').replace(/^(torn|damaged)/m, texts[index]);
      expect(found).toBe(texts.join(''));
    }),
    settings,
  ));

test('other gzip that is joined on is read too', async () => {
  expect(await read(Buffer.concat([...packed(['a\n']), gzipSync('b\n'), ...packed(['c\n'])]))).toEqual([
    'a\n',
    'b\n',
    'c\n',
  ]);
});
