// C2SP signed-note v1.0.0 with Ed25519. Keys are spelled as Go's golang.org/x/mod/sumdb/note spells them.
import { createPrivateKey, createPublicKey, type KeyObject, randomBytes, sign, verify } from 'node:crypto';
import { digestOf } from './merkle.js';

const ED25519 = Buffer.of(1);
/** RFC 8410's wrappers, in which Node takes a bare key. */
const PUBLIC_DER = Buffer.from('302a300506032b6570032100', 'hex');
const PRIVATE_DER = Buffer.from('302e020100300506032b657004220420', 'hex');
const PRIVATE_PREFIX = 'PRIVATE+KEY+';
const KEY = /^([^\s+]+)\+([0-9a-f]{8})\+([A-Za-z0-9+/]{44})$/;
const ID_BYTES = 4;

/** Text that was checked out or sent by mail may have gained a byte order mark and carriage returns. */
export const asWritten = (text: string): string => text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');

export class Verifier {
  readonly id: Buffer;
  /** `NAME+ID+KEY`, which may be published. */
  readonly text: string;
  readonly #key: KeyObject;

  constructor(
    readonly name: string,
    publicKey: Buffer,
  ) {
    const typed = Buffer.concat([ED25519, publicKey]);
    this.id = digestOf(Buffer.concat([Buffer.from(`${name}\n`), typed])).subarray(0, ID_BYTES);
    this.text = `${name}+${this.id.toString('hex')}+${typed.toString('base64')}`;
    this.#key = createPublicKey({ key: Buffer.concat([PUBLIC_DER, publicKey]), format: 'der', type: 'spki' });
  }

  /** Undefined if the text is no verifier key. */
  static parse(text: string): Verifier | undefined {
    const [, name, , key = ''] = KEY.exec(text.trim()) ?? [];
    const verifier = name ? new Verifier(name, Buffer.from(key, 'base64').subarray(1)) : undefined;
    return verifier?.text === text.trim() ? verifier : undefined;
  }

  hasSigned({ text, signatures }: Note): boolean {
    return signatures.some(
      ({ name, bytes }) =>
        name === this.name &&
        bytes.subarray(0, ID_BYTES).equals(this.id) &&
        verify(null, Buffer.from(text), this.#key, bytes.subarray(ID_BYTES)),
    );
  }
}

export class Signer {
  readonly verifier: Verifier;
  /** The secret. */
  readonly text: string;
  readonly #key: KeyObject;

  constructor(name: string, seed: Buffer = randomBytes(32)) {
    this.#key = createPrivateKey({ key: Buffer.concat([PRIVATE_DER, seed]), format: 'der', type: 'pkcs8' });
    const publicKey = createPublicKey(this.#key).export({ format: 'der', type: 'spki' });
    this.verifier = new Verifier(name, publicKey.subarray(PUBLIC_DER.length));
    const typed = Buffer.concat([ED25519, seed]);
    this.text = `${PRIVATE_PREFIX}${name}+${this.verifier.id.toString('hex')}+${typed.toString('base64')}`;
  }

  /** Undefined if the text is no signing key. */
  static parse(text: string): Signer | undefined {
    const [, name, , key = ''] = KEY.exec(text.trim().slice(PRIVATE_PREFIX.length)) ?? [];
    const signer = name ? new Signer(name, Buffer.from(key, 'base64').subarray(1)) : undefined;
    return signer?.text === text.trim() ? signer : undefined;
  }

  sign(lines: readonly (string | number)[]): string {
    const text = `${lines.join('\n')}\n`;
    const signature = Buffer.concat([this.verifier.id, sign(null, Buffer.from(text), this.#key)]);
    return `${text}\n— ${this.verifier.name} ${signature.toString('base64')}\n`;
  }
}

export interface Note {
  text: string;
  lines: string[];
  signatures: { name: string; bytes: Buffer }[];
}

/** Checks no signature. A text that is not a note has none, and neither has a line that is not exactly one. */
export function parseNote(written: string): Note {
  const whole = asWritten(written).trimEnd();
  const text = whole.slice(0, whole.lastIndexOf('\n\n') + 1);
  const signatures = whole
    .slice(text.length + 1)
    .split('\n', 100)
    .flatMap((line) => {
      const [, name, encoded = ''] = /^— (\S+) (\S+)$/.exec(line) ?? [];
      const bytes = Buffer.from(encoded, 'base64');
      return name && bytes.toString('base64') === encoded ? { name, bytes } : [];
    });
  return { text, lines: text.split('\n').slice(0, -1), signatures };
}
