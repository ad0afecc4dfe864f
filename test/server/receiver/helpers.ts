import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';
import { startInspector } from '../../../src/server/server.js';
import { tempFolder } from '../../cli/helpers.js';

export const PROTOBUF = { 'content-type': 'application/x-protobuf' };

export async function startServer({ dataDir = join(tempFolder(), 'data'), ...options } = {}) {
  const warnings = [];
  const server = await startInspector({ port: 0, dataDir, onWarning: (message) => warnings.push(message), ...options });
  onTestFinished(server.close);
  const files = () =>
    readdirSync(dataDir)
      .filter((name) => name.endsWith('.jsonl.gz'))
      .map((name) => join(dataDir, name));
  return {
    ...server,
    dataDir,
    warnings,
    files,
    stored: () =>
      files()
        .map((file) => gunzipSync(readFileSync(file)))
        .join(''),
    /** Not fetch, which refuses to set Host. */
    async send(body, headers = {}, { method = 'POST', path = '/v1/traces' } = {}) {
      const sent = request(server.url + path, { method, headers: { 'content-type': 'application/json', ...headers } });
      const [[response]] = await Promise.all([once(sent, 'response'), once(sent.end(body), 'finish')]);
      return { status: response.statusCode, headers: response.headers, body: await text(response) };
    },
  };
}
