import { createHash, createHmac } from 'node:crypto';
import type { Context } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { Refusal } from '../refusal.js';
import type { Grant, Right } from './tokens-file.js';

const EVERYTHING: Grant = { rights: ['send', 'read'], org: undefined };

/** Secrets are looked up by digest, so the time that takes tells nothing of them. */
const digestOf = (secret: string): string => createHash('sha256').update(secret).digest('base64');

/** What a browser keeps in place of a token. It only reads, and lasts as long as the token is in the file. */
const sessionOf = (token: string): string => createHmac('sha256', token).update('page').digest('base64url');

/** Tells who a caller is, by its bearer token or the page's cookie. Without tokens, anyone may do anything. */
export class Gate {
  readonly isOpen: boolean;
  readonly #byToken = new Map<string, Grant>();
  readonly #bySession = new Map<string, Grant>();

  constructor(grants: ReadonlyMap<string, Grant> | undefined) {
    this.isOpen = grants === undefined;
    for (const [token, grant] of grants ?? []) {
      this.#byToken.set(digestOf(token), grant);
      this.#bySession.set(digestOf(sessionOf(token)), grant);
    }
  }

  /** Throws a `Refusal` if the caller lacks the right. */
  admit(context: Context, right: Right): Grant {
    if (this.isOpen) return EVERYTHING;
    const token = tokenOf(context);
    const session = right === 'read' ? getCookie(context, cookieNameOf(context)) : undefined;
    const grant = token ? this.#byToken.get(digestOf(token)) : this.#bySession.get(digestOf(session ?? ''));
    if (!grant) {
      const message = token ? 'This token is not known' : 'A token is needed, as Authorization: Bearer TOKEN';
      throw new Refusal(401, message, { 'www-authenticate': 'Bearer realm="spanledger"' });
    }
    if (!grant.rights.includes(right)) throw new Refusal(403, `This token may not ${right}`);
    return grant;
  }
}

/** For a caller that has been admitted to read. */
export function signIn(context: Context): void {
  const token = tokenOf(context);
  const secure = context.req.header('origin')?.startsWith('https:');
  if (token)
    setCookie(context, cookieNameOf(context), sessionOf(token), { httpOnly: true, sameSite: 'Strict', secure });
}

export function signOut(context: Context): void {
  deleteCookie(context, cookieNameOf(context));
}

const tokenOf = ({ req }: Context): string | undefined =>
  /^bearer +(\S+)$/i.exec(req.header('authorization') ?? '')?.[1];

/** Browsers share a host's cookies between its ports. */
const cookieNameOf = ({ req }: Context): string => `spanledger${new URL(req.url).port}`;
