import type { Agent, request as httpRequest, IncomingMessage } from 'node:http';
import { setImmediate } from 'node:timers/promises';
import { BufferPool } from '../../../core/otlp/buffer-pool.js';
import { type EncodedSpan, encodeRequest } from '../../../core/otlp/encode.js';
import { encodeJsonRequest } from '../../../core/otlp/encode-json.js';
import { backgroundTimer } from '../../runtime/background.js';
import { resultOfError, type SendResult } from '../send-result.js';
import { nameOf, resultOfReply } from './reply.js';
import type { Destination } from './settings.js';

const MAX_REQUEST_BYTES = 4 * 1024 * 1024;
const MAX_RESPONSE_BYTES = 64 * 1024;
/** Node stays alive for a connection attempt even on an unreferenced socket, so this is kept short. */
const CONNECT_TIMEOUT_MILLIS = 3000;

/** Posts spans as one OTLP/HTTP request, and says what became of it. Never rejects. */
export class HttpSender {
  readonly destination: Destination;
  hasAnswered = false;
  readonly #pool = new BufferPool();
  #client?: Promise<{ request: typeof httpRequest; agent: Agent }>;

  constructor(destination: Destination) {
    this.destination = destination;
  }

  async send(spans: EncodedSpan[], signal: AbortSignal): Promise<SendResult> {
    const { json, gzip } = this.destination;
    let pooled: Buffer | undefined;
    try {
      pooled = json ? undefined : encodeRequest(spans, this.#pool);
      let body = pooled ?? (await encodeJsonRequest(spans, setImmediate));
      if (body.length > MAX_REQUEST_BYTES && spans.length > 1) return { type: 'rejected', reason: 'it is too large' };
      if (gzip) body = await compress(body);
      const reply = await this.#post(body, signal);
      this.hasAnswered = true;
      return resultOfReply(...reply, this.destination);
    } catch (error) {
      return resultOfError(error, `The request to ${nameOf(this.destination)}`);
    } finally {
      if (pooled) this.#pool.give(pooled);
    }
  }

  async close(): Promise<void> {
    (await this.#client)?.agent.destroy();
  }

  async #post(body: Buffer, signal: AbortSignal): Promise<[IncomingMessage, Buffer]> {
    const { url, headers, json, gzip, tls } = this.destination;
    // Loaded on first use: these modules cost more to import than the rest of the exporter.
    this.#client ??= (url.protocol === 'https:' ? import('node:https') : import('node:http')).then((module) => {
      const client = module.default;
      // Node sets `proxyEnv` on its global agents under NODE_USE_ENV_PROXY: https://github.com/nodejs/node/pull/58980
      const { proxyEnv } = Object(Reflect.get(client.globalAgent, 'options'));
      return { request: client.request, agent: new client.Agent({ keepAlive: true, ...{ proxyEnv }, ...tls }) };
    });
    const { request, agent } = await this.#client;
    return new Promise((resolve, reject) => {
      const outgoing = request(url, {
        method: 'POST',
        agent,
        signal,
        headers: {
          'user-agent': 'spanledger',
          ...headers,
          'content-type': json ? 'application/json' : 'application/x-protobuf',
          'content-length': body.length,
          ...(gzip && { 'content-encoding': 'gzip' }),
        },
      });
      outgoing.on('socket', (socket) => {
        socket.unref();
        if (!socket.connecting) return;
        const giveUp = () => outgoing.destroy(Object.assign(new Error('no connection'), { code: 'EHOSTUNREACH' }));
        const timer = backgroundTimer(giveUp, CONNECT_TIMEOUT_MILLIS);
        socket.once('connect', () => clearTimeout(timer)).once('close', () => clearTimeout(timer));
      });
      outgoing.on('error', (error: NodeJS.ErrnoException) => {
        // An idle connection closed just as it was reused. Node documents this retry under `request.reusedSocket`.
        if (outgoing.reusedSocket && error.code === 'ECONNRESET') resolve(this.#post(body, signal));
        else reject(error);
      });
      outgoing.on('response', (response) => {
        const chunks: Buffer[] = [];
        let bytes = 0;
        response.on('data', (chunk: Buffer) => {
          chunks.push(chunk);
          bytes += chunk.length;
          if (bytes > MAX_RESPONSE_BYTES) response.destroy();
        });
        response.on('close', () => {
          if (!outgoing.writableFinished) outgoing.destroy();
          resolve([response, Buffer.concat(chunks)]);
        });
      });
      outgoing.end(body);
    });
  }
}

async function compress(body: Buffer): Promise<Buffer> {
  const [{ promisify }, { gzip }] = await Promise.all([import('node:util'), import('node:zlib')]);
  return promisify(gzip)(body, { level: 1 });
}
