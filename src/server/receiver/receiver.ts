import type { IncomingMessage } from 'node:http';
import type { PartialSuccess } from '../../core/otlp/encode-response.js';
import type { LiveStore } from '../../ledger/store/live-store.js';
import { Refusal } from '../refusal.js';
import { BodyReader } from './body.js';
import { type Format, formatOf } from './formats.js';
import { prepare } from './prepare.js';

/** Handles OTLP/HTTP. Its methods reject with a `Refusal`. */
export class Receiver {
  readonly #bodies = new BodyReader();
  readonly #toldOf = new Set<string>();

  constructor(private readonly store: LiveStore) {}

  /** Acknowledges only what is in a file. `org` is the tenant of the sender's token, if that is for one. */
  async traces(request: IncomingMessage, org: string | undefined): Promise<Response> {
    const format = checkedFormatOf(request);
    const { spans, line, partialSuccess } = prepare(await this.#bodies.read(request), format, this.store.options, org);
    if (spans.length > 0) await this.store.append(line, spans).catch(refuseUnstored);
    return accepted(format, partialSuccess);
  }

  /** SDKs send every signal to one endpoint by default, and log each answer that is not a full success. */
  async discard(request: IncomingMessage, signal: string): Promise<Response> {
    const format = checkedFormatOf(request);
    await this.#bodies.read(request);
    if (!this.#toldOf.has(signal)) {
      this.#toldOf.add(signal);
      this.store.options.onWarning(`Only traces are stored; ${signal} are acknowledged and discarded`);
    }
    return accepted(format);
  }
}

function checkedFormatOf(request: IncomingMessage): Format {
  if (request.method !== 'POST') throw new Refusal(405, 'Send traces with POST', { allow: 'POST' });
  const format = formatOf(request);
  if (!format) throw new Refusal(415, 'Content-Type must be application/x-protobuf or application/json');
  return format;
}

function accepted(format: Format, partialSuccess?: PartialSuccess): Response {
  return new Response(format.accepted(partialSuccess), { headers: { 'content-type': format.contentType } });
}

function refuseUnstored({ message }: Error): never {
  throw new Refusal(503, `The spans could not be stored: ${message}`, { 'retry-after': '5' });
}
