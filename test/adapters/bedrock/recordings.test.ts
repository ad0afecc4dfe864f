import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { InvokeAgentCommand, InvokeInlineAgentCommand } from '@aws-sdk/client-bedrock-agent-runtime';
import { describe, expect, test } from 'vitest';
import { scriptedClient } from '../../../examples/bedrock/scripted-service.mjs';
import { instrumentBedrock } from '../../../src/adapters/bedrock/index.js';
import { startTracing } from '../../support/tracing.js';
import { drain, inTime, outcomeOf, payloads } from './helpers.js';

const FOLDER = new URL('../../../../shared/bedrock/', import.meta.url);
const files = existsSync(FOLDER) ? readdirSync(FOLDER).filter((name) => name.endsWith('.json')) : [];
if (files.length === 0) console.warn('Skipping the Bedrock recordings: ../shared/bedrock is absent.');

function totals(calls) {
  const sum = (key) => calls.reduce((total, { payload }) => total + (payload[key] ?? 0), 0);
  return { model_calls: calls.length, input_tokens: sum('prompt_tokens'), output_tokens: sum('completion_tokens') };
}

describe.skipIf(files.length === 0)('real recordings', () => {
  test.each(files.length > 0 ? files : ['none'])('%s', async (file) => {
    const recording = JSON.parse(readFileSync(new URL(file, FOLDER), 'utf8'));
    const tracing = startTracing({ captureContent: true });
    const client = scriptedClient(() => ({
      statusCode: recording.status,
      headers: recording.headers,
      body: Readable.from([Buffer.from(recording.body_base64, 'base64')]),
    }));
    const Command = recording.command === 'InvokeAgent' ? InvokeAgentCommand : InvokeInlineAgentCommand;
    const command = new Command(recording.request);
    const { events, error } = await drain((await instrumentBedrock(client).send(command)).completion);

    const spans = await tracing.exported();
    const calls = tracing.ofType('model.invoke');
    const agents = [...new Set(calls.map((call) => call.agent_name))];
    const outcome = outcomeOf(tracing);
    const run = spans.find((span) => span.attributes['spanledger.kind'] === 'run');
    expect({
      ...totals(calls),
      model_calls_with_usage: tracing.ofType('cost.record').length,
      models: [...new Set(calls.map(({ payload }) => payload.model.name))]
        .filter((name) => name !== 'unavailable')
        .sort(),
      by_agent: Object.fromEntries(
        agents.map((name) => [name, totals(calls.filter((call) => call.agent_name === name))]),
      ),
      tool_calls: tracing.ofType('tool.call').map(({ payload, metadata, agent_name }) => ({
        kind: payload.input.tool_type,
        name: payload.tool.name,
        action_group: metadata?.tool_group,
        agent: agent_name,
      })),
      handoffs: payloads(tracing, 'agent.handoff').map((handoff) => [handoff.from_agent, handoff.to_agent]),
      guardrail_checks: spans.filter((span) => span.attributes['spanledger.guardrail.name']).length,
      guardrail_interventions: tracing.ofType('policy.violation').length,
      failure: outcome.failure_code ? { code: outcome.failure_code, reason: outcome.error } : null,
      stream_error: run.attributes['error.type'] ?? null,
      return_control: outcome.run_status === 'paused' ? outcome.run_id : null,
      events_yielded: events.length,
      final_answer: outcome.run_status === 'succeeded' ? outcome.raw_output : null,
    }).toEqual(recording.expect);
    expect(error?.name ?? null).toBe(recording.expect.stream_error);
    expect(tracing.problems).toEqual([]);

    const ordered = inTime(tracing.events).filter((event) => event.event_type !== 'environment.config');
    expect([ordered[0], ordered.at(-1)].map((event) => [event.event_type, event.span_id])).toEqual([
      ['agent.input', run.spanContext().spanId],
      ['agent.output', run.spanContext().spanId],
    ]);
  });
});
