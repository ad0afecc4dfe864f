import { readFileSync } from 'node:fs';
import * as conventions from '@opentelemetry/semantic-conventions/incubating';
import Ajv from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { GenAi, SAMPLING_SETTINGS } from '../../../src/core/events/attributes.js';
import { eventJsonSchema } from '../../../src/core/events/json-schema.js';
import { createRecorder, withLabels } from '../../../src/index.js';
import { recordEverything } from '../../support/payloads.js';
import { startTracing } from '../../support/tracing.js';

const published = JSON.parse(readFileSync('schema/agent-event.schema.json', 'utf8'));

test('the published JSON Schema is current (npm run schema)', () => {
  expect(published).toEqual(eventJsonSchema());
});

test('another validator accepts real events by it, and refuses an unknown field', async () => {
  const { events } = startTracing({ captureContent: true });
  await recordEverything(createRecorder({ framework: 'loop' }), 'text');
  const validate = new Ajv().compile(published);
  expect(new Set(events.map((event) => event.event_type)).size).toBe(13);
  expect(events.filter((event) => !validate(event))).toEqual([]);
  expect(events.filter((event) => validate({ ...event, payload: { ...event.payload, extra: 1 } }))).toEqual([]);
});

test('labels reach every event, and a call with all its metadata fits the schema', () => {
  const { events, provider } = startTracing();
  const attributes = {
    'spanledger.kind': 'model',
    'gen_ai.request.model': 'gpt-4o',
    'gen_ai.response.finish_reasons': ['stop'],
    'gen_ai.usage.input_tokens': 10,
    'gen_ai.usage.output_tokens': 1,
    'spanledger.usage.code_executions': 1,
  };
  withLabels({ user: 'u1' }, () => provider.getTracer('app').startSpan('chat', { attributes }).end());
  const validate = new Ajv().compile(published);
  expect(events.map((event) => [event.labels, validate(event)])).toEqual(Array(2).fill([{ user: 'u1' }, true]));
  expect(events[1].metadata).toMatchObject({ code_executions: 1, unpriced_reason: 'missing_rate' });
  expect(validate({ ...events[1], metadata: { cost_basis: 'guess' } })).toBe(false);
});

test("our GenAI keys are the conventions' own", () => {
  const ours = [...Object.values(GenAi), ...SAMPLING_SETTINGS.map(({ attribute }) => attribute)];
  expect(ours.filter((key) => !Object.values(conventions).includes(key))).toEqual([]);
});
