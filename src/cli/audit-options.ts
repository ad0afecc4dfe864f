import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { type Checkpoint, parseCheckpoint, sealsFolderOf } from '../ledger/audit/seals/checkpoint.js';
import { Verifier } from '../ledger/audit/seals/signed-note.js';
import { FILES } from '../ledger/audit/statement/terms.js';

export const DEFAULT_DATA_FOLDER = '.spanledger';

export const signingKeyOption = (): Option =>
  new Option('--signing-key <file>', 'the private key; default: SPANLEDGER_SIGNING_KEY, or one in your state folder');
export const previousKeyOption = (): Option =>
  new Option('--previous-key <verifier>', 'to change keys: the one that has signed until now').argParser(parseVerifier);
export const sealsOption = (): Option =>
  new Option('--seals <folder>', 'where the seals are; default: .seals in the folder of the first path');

/** Takes the key itself, or a file that holds it. */
export function parseVerifier(text: string): Verifier {
  const verifier = Verifier.parse(text) ?? (isFile(text) ? Verifier.parse(readFileSync(text, 'utf8')) : undefined);
  if (verifier) return verifier;
  throw new InvalidArgumentError(
    'Give the public key that serve and seal print, as NAME+ID+KEY, or a file that holds it.',
  );
}

/** Takes a checkpoint's file, or an earlier statement. */
export function parseEarlier(path: string): Checkpoint {
  const file = [path, join(path, FILES.checkpoint)].find(isFile);
  const checkpoint = file && parseCheckpoint(readFileSync(file, 'utf8'));
  if (checkpoint) return checkpoint;
  throw new InvalidArgumentError('Give an unchanged copy of .seals/checkpoint, or an earlier statement.');
}

export const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();
export const folderOf = (path: string): string => (isFile(path) ? dirname(path) : path);

export function sealsFor([first]: string[], { seals }: { seals?: string }): string {
  if (seals !== undefined) return seals;
  if (first === undefined || first === '-')
    throw new Error('Standard input has no folder; name its seals with --seals');
  return sealsFolderOf(folderOf(first));
}
