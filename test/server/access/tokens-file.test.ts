import { expect, test } from 'vitest';
import { readTokensFile } from '../../../src/server/access/tokens-file.js';
import { cli, tempFile, tempFolder } from '../../cli/helpers.js';

const [A, B, C] = ['a', 'b', 'c'].map((letter) => `SECRET-${letter.repeat(16)}`);
const CLEAN = `${A} send *\n${B} send,read acme\n${C} read "Zoë & Co #1"\n`;

test.each([
  ['plainly', CLEAN],
  ['with a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['with CR', CLEAN.replaceAll('\n', '\r')],
  ['with blank lines and comments', `# tokens\n\n \t\n${CLEAN.replaceAll('\n', '  # note\n\n')}`],
  ['in columns', `  ${A}\tSend\t*\n${B}   SEND, read   acme \n${C}\tRead\t"Zoë & Co #1"`],
])('a file written %s gives the same grants', (_, content) => {
  expect([...readTokensFile(tempFile(content, 'tokens'))]).toEqual([
    [A, { rights: ['send'], org: undefined }],
    [B, { rights: ['send', 'read'], org: 'acme' }],
    [C, { rights: ['read'], org: 'Zoë & Co #1' }],
  ]);
});

test('a star in quotes is one tenant', () => {
  expect(readTokensFile(tempFile(`${A} read "*"`)).get(A)).toMatchObject({ org: '*' });
});

test.each([
  [`\n${A} read`, ':2: expected TOKEN RIGHTS TENANT'],
  [`${A} read # all`, ':1: expected TOKEN RIGHTS TENANT'],
  [`${A},read,acme`, ':1: expected TOKEN RIGHTS TENANT'],
  [`${A} read acme globex`, ':1: expected TOKEN RIGHTS TENANT'],
  [`${A} read acme,globex`, ':1: a token is for one tenant'],
  [`${A} read ""`, ':1: a tenant in quotes'],
  [`${A} write acme`, ':1: the rights must be'],
  [`${A} ${B} acme`, ':1: the rights must be'],
  ['SECRET read acme', ':1: a token needs at least 16 characters'],
  [`"${A}" read acme`, ':1: a token may have only'],
  [`${A} read acme\n${A} send *`, ':2: this token is on an earlier line'],
  ['# none\n', 'has no tokens'],
  [Buffer.from(CLEAN, 'utf16le'), 'save it as UTF-8'],
])('%s is refused with its cause, and without the token', (content, cause) => {
  const read = () => readTokensFile(tempFile(content, 'tokens'));
  expect(read).toThrow(cause);
  expect(read).not.toThrow('SECRET');
});

test.each([
  [['--host', '0.0.0.0'], '--allow-anonymous'],
  [['--host', '::'], '--allow-anonymous'],
  [['--tokens', 'no-such-file'], 'The tokens file cannot be read'],
  [['--tokens', ''], 'must not be empty'],
  [['--tokens', 'tokens', '--allow-anonymous'], 'cannot be used with'],
])('serve %s does not start', async (args, cause) => {
  const result = await cli(['serve', '--port', '0', '--data-dir', tempFolder(), ...args]);
  expect(result).toMatchObject({ status: 2, err: expect.stringContaining(cause) });
});
