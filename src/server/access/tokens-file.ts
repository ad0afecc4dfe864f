import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { parseOrKeep } from '../../core/json/json.js';

const MIN_TOKEN_LENGTH = 16;
/** RFC 6750's characters. */
const TOKEN = /^[\w.~+/-]+=*$/;
const LINE = /^(\S+)\s+((?:[^\s,]+,\s*)*[^\s,]+)\s+("(?:[^"\\]|\\.)*"|[^\s"#]+)(?:\s+#.*)?$/;
const ALL_TENANTS = '*';

export type Right = 'send' | 'read';

/** What a caller may do. */
export interface Grant {
  rights: readonly Right[];
  /** The only tenant that it is for, or undefined if for all. */
  org: string | undefined;
}

/** Grants by token. An error names the line and quotes none of it, since any word may be a misplaced token. */
export function readTokensFile(path: string): Map<string, Grant> {
  const grants = new Map<string, Grant>();
  for (const [index, text] of linesOf(path).entries()) {
    const line = text.trim();
    if (line === '' || line.startsWith('#')) continue;
    try {
      const [token, grant] = parseLine(line);
      if (grants.has(token)) throw new Error('this token is on an earlier line too');
      grants.set(token, grant);
    } catch (error) {
      throw new Error(`${path}:${index + 1}: ${(error as Error).message}`);
    }
  }
  if (grants.size === 0) throw new Error(`${path} has no tokens; give one a line, as TOKEN send,read TENANT`);
  return grants;
}

function linesOf(path: string): string[] {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (cause) {
    throw new Error(`The tokens file cannot be read: ${(cause as Error).message}`, { cause });
  }
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error(`${path} is not UTF-8 text; save it as UTF-8`);
  return bytes.toString().split(/\r\n?|\n/);
}

function parseLine(line: string): [string, Grant] {
  const [, token, listed = '', tenant = ''] = LINE.exec(line) ?? [];
  if (!token) {
    throw new Error('expected TOKEN RIGHTS TENANT, with spaces between; * is all tenants, and "a b" one with a space');
  }
  if (!TOKEN.test(token)) throw new Error('a token may have only letters, digits and -._~+/ and end with =');
  if (token.length < MIN_TOKEN_LENGTH) {
    throw new Error(`a token needs at least ${MIN_TOKEN_LENGTH} characters; make one with: openssl rand -hex 24`);
  }
  const rights = listed.toLowerCase().split(/,\s*/);
  if (!rights.every(isRight)) throw new Error('the rights must be send, read or send,read');
  const org = tenant.startsWith('"') ? parseOrKeep(tenant) : tenant;
  if (org === '' || (tenant.startsWith('"') && org === tenant)) {
    throw new Error('a tenant in quotes must be a JSON string, and not empty');
  }
  if (/[,;]/.test(tenant) && !tenant.startsWith('"')) {
    throw new Error('a token is for one tenant, or * for all; put a name with a comma or semicolon in quotes');
  }
  return [token, { rights, org: tenant === ALL_TENANTS ? undefined : String(org) }];
}

const isRight = (word: string): word is Right => word === 'send' || word === 'read';
