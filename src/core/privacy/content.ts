import { type Json, sameJson } from '../json/json.js';
import { openJsonText } from '../json/json-text.js';
import { MAX_DEPTH } from '../json/size.js';
import { type Convert, type Snapshot, snapshot, toJson } from '../json/snapshot.js';
import type { Report } from '../problem.js';
import { withoutBinary, withoutBinaryHashes } from './binary.js';
import { mayHoldBinary } from './file-shapes.js';
import { fits, shorten, withoutCutJsonText } from './shorten.js';

export const MAX_CONTENT_BYTES = 1024 * 1024;

/** Returns what may be recorded of a content value. If it throws or returns undefined, the value is withheld. */
export type Redact = (value: Json, where: { orgId: string; field: string }) => Json;

export interface Captured {
  /** JSON text. */
  text: string;
  /** Whether the text holds the value whole and unchanged. */
  verbatim: boolean;
}

interface ContentSettings {
  readonly redact: Redact | undefined;
  readonly report: Report;
}

/** One tenant's content policy. Every content value that is recorded or exported passes through here. */
export class ContentCapture {
  readonly #orgId: string;
  readonly #settings: ContentSettings;

  constructor(orgId: string, settings: ContentSettings) {
    this.#orgId = orgId;
    this.#settings = settings;
  }

  get redacts(): boolean {
    return this.#settings.redact !== undefined;
  }

  get maxBytes(): number {
    return MAX_CONTENT_BYTES;
  }

  /** Whether text, JSON or plain, may go out as it stands. */
  passes(text: string): boolean {
    if (this.redacts || !fits(text, this.maxBytes) || mayHoldBinary(text)) return false;
    // An escaped letter could hide a data URI, and only text with many brackets can nest too deeply.
    return !text.includes('\\u00') && occurrences(text, '[') + occurrences(text, '{') <= MAX_DEPTH;
  }

  /** JSON text of the value as it is now. Undefined if there is none, or it is withheld. */
  json(field: string, value: unknown, convert?: Convert): string | undefined {
    return value === undefined ? undefined : this.capture(field, snapshot(value, convert))?.text;
  }

  /** The same, for places that hold plain text rather than JSON. */
  text(field: string, value: unknown): string | undefined {
    const json = this.json(field, value);
    return json?.startsWith('"') ? (JSON.parse(json) as string).toWellFormed() : json;
  }

  /** `serialised` saves the work of serialising, for a caller that has done it already. */
  capture(field: string, { json, whole, cut }: Snapshot, serialised?: string): Captured | undefined {
    if (cut) this.#settings.report('content_shortened', `Part of a value of ${field} was too large or deep to copy`);
    const own = serialised ?? (this.redacts ? undefined : JSON.stringify(json));
    const isClean = own !== undefined && !this.redacts && !mayHoldBinary(own);
    const allowed = isClean ? json : this.allow(field, json);
    if (allowed === undefined) return undefined;
    const unchanged = sameJson(allowed, json);
    const { text, verbatim } = this.fit(field, allowed, unchanged ? own : undefined);
    return { text, verbatim: verbatim && whole && unchanged };
  }

  /** The first half of `capture`: what may be recorded of a value, at any size. Undefined if it is withheld. */
  allow(field: string, json: Json): Json | undefined {
    return this.#redacted(field, withoutBinary(json));
  }

  /** The second half, for a value made only of what `allow` returned. */
  fit(field: string, allowed: Json, text = JSON.stringify(allowed)): Captured {
    return fits(text, this.maxBytes) ? { text, verbatim: true } : this.#shortened(field, allowed);
  }

  #shortened(field: string, allowed: Json): Captured {
    this.#settings.report('content_shortened', `A value of ${field} was shortened to ${this.maxBytes} bytes`);
    return { text: shorten(allowed, this.maxBytes), verbatim: false };
  }

  #redacted(field: string, json: Json): Json | undefined {
    const { redact, report } = this.#settings;
    if (!redact) return json;
    try {
      const { value, close } = openJsonText(json);
      // The redactor cannot look into a file, so the file's hash could give back what it would have removed.
      const shown = withoutCutJsonText(withoutBinaryHashes(value));
      // A copy, because a redactor may edit its argument in place.
      const redacted: unknown = redact(toJson(shown), { orgId: this.#orgId, field });
      if (!(redacted instanceof Promise)) return redacted === undefined ? undefined : close(toJson(redacted));
      redacted.catch(() => {});
      report('redact_failed', `redact must be synchronous, so a value of ${field} was withheld`);
    } catch (error) {
      report('redact_failed', `redact threw, so a value of ${field} was withheld`, error);
    }
    return undefined;
  }
}

/** Counts no further than it takes to pass `MAX_DEPTH`. */
function occurrences(text: string, character: string): number {
  return text.split(character, MAX_DEPTH + 2).length - 1;
}
