import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { Signer } from './signed-note.js';

export interface KeyOptions {
  /** The file of the private key. */
  signingKey?: string;
}

export function keyPathOf({ signingKey }: KeyOptions): string {
  const { SPANLEDGER_SIGNING_KEY, XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  const state = XDG_STATE_HOME || LOCALAPPDATA || join(homedir(), '.local', 'state');
  return resolve(signingKey || SPANLEDGER_SIGNING_KEY || join(state, 'spanledger', 'signing-key'));
}

/** Makes the key on first use. Whoever could change the data must not get the key with it. */
export function readOrMakeSigner(options: KeyOptions, dataFolder: string): Signer {
  const path = keyPathOf(options);
  if (realPathOf(path).startsWith(join(realPathOf(dataFolder), sep))) {
    throw new Error(`The signing key ${path} is inside the data folder; name one outside it with --signing-key`);
  }
  if (!existsSync(path)) makeKey(path);
  return readSigner(options);
}

export function readSigner(options: KeyOptions): Signer {
  const path = keyPathOf(options);
  if (!existsSync(path)) throw new Error(`There is no signing key at ${path}; name its file with --signing-key`);
  const signer = Signer.parse(readFileSync(path, 'utf8'));
  if (!signer) throw new Error(`${path} is not a signing key, which is one line that starts with PRIVATE+KEY+`);
  return signer;
}

/** Of two processes that start together, both get the first one's key, and neither sees half of it. */
function makeKey(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomBytes(6).toString('hex')}`;
  try {
    writeFileSync(draft, `${new Signer('spanledger').text}\n`, { mode: 0o600, flush: true });
    linkSync(draft, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPathOf(dirname(resolve(path))), basename(path));
}
