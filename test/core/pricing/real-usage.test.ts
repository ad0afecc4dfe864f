import { expect, test } from 'vitest';
import { anthropicMessages } from '../../../src/core/genai/formats/anthropic.js';
import { chatCompletions } from '../../../src/core/genai/formats/chat.js';
import { bedrockConverse } from '../../../src/core/genai/formats/converse.js';
import { formatOfUsage } from '../../../src/core/genai/formats/detect.js';
import { gemini } from '../../../src/core/genai/formats/gemini.js';
import { responses } from '../../../src/core/genai/formats/responses.js';
import { recomputeCost } from '../../../src/core/pricing/cost.js';
import { ModelSpan } from '../../../src/tracer/recorder/model-span.js';
import { Source } from '../../../src/tracer/recorder/source.js';
import { streamEvents, wholeReply } from '../../support/replies.js';
import { startTracing } from '../../support/tracing.js';
import { expectRightCosts, usageRows } from '../../support/usages.js';

const FORMATS = { chat: chatCompletions, responses, anthropic: anthropicMessages, gemini, converse: bedrockConverse };
const withRows = test.skipIf(usageRows.length === 0);

const whole = (row) => FORMATS[row.api].readReply(wholeReply(row), false);

function streamed(row) {
  const format = FORMATS[row.api];
  const stream = format.readStream(false);
  streamEvents(row).forEach((event, index) => {
    if (index === 0 || format.eventsWithFacts.test(JSON.stringify(event))) stream.add(event);
  });
  return stream.reply();
}

withRows.each([
  ['whole', whole],
  ['streamed', streamed],
])('real usage blocks, %s, get no wrong figure and nearly always a price that can be checked', async (_, read) => {
  const tracing = startTracing();
  const source = new Source({ framework: 'replay' });
  for (const row of usageRows) new ModelSpan(source, { model: row.request_model, host: row.host }).end(read(row));

  const exported = await tracing.exported();
  expect(exported).toHaveLength(usageRows.length);
  const costs = exported.map(({ attributes }) => attributes['spanledger.cost_usd']);
  expectRightCosts(
    usageRows.map((row, index) => [row, costs[index]]),
    0.98,
  );
  expect(exported.map(({ attributes }) => recomputeCost(attributes))).toEqual(costs);
  expect(tracing.problems).toEqual([]);
});

withRows('a real usage block tells its format', () => {
  const withCounts = usageRows.filter((row) => whole(row).usage);
  expect(withCounts.filter((row) => formatOfUsage(row.usage) !== FORMATS[row.api])).toEqual([]);
});
