import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { cliJson } from '../../cli/helpers.js';
import { startServer } from '../../server/receiver/helpers.js';

const FOLDER = fileURLToPath(new URL('../../../../shared/traces/', import.meta.url));
const isThere = existsSync(FOLDER);
if (!isThere) console.warn('Skipping the real trace files: ../shared/traces is absent.');
const files = isThere ? JSON.parse(readFileSync(`${FOLDER}INDEX.json`, 'utf8')).files : [];

test.skipIf(!isThere)(
  'real downloads give their counts, priced, in report and on the page',
  async () => {
    for (const { file, calls, input_tokens, output_tokens, cached_tokens } of files) {
      const { status, totals } = await cliJson(['report', FOLDER + file]);
      const expected = calls > 0 ? [{ calls, input_tokens, output_tokens, cached_tokens, unpriced_calls: 0 }] : [];
      expect({ file, status, totals }).toMatchObject({ file, status: 0, totals: expected });

      const server = await startServer({ open: [FOLDER + file] });
      await server.store.upkeep();
      const get = (path, query) => fetch(`${server.url}/api/${path}?${new URLSearchParams(query)}`);
      const { items } = await (await get('runs')).json();
      expect([file, items.reduce((sum, { spend }) => sum + spend.calls, 0)]).toEqual([file, calls]);
      for (const { traceId, spanId } of items) {
        for (const path of ['run', 'run/conversation']) expect((await get(path, { traceId, spanId })).status).toBe(200);
      }
      await server.close();
    }
  },
  120_000,
);
