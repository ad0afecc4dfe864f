import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runSupportDesk } from '../../examples/support-desk/desk.mjs';
import { type Stack, startApp } from './app.js';
import { attribute, byId, eventsIn, expectInJaeger, jaegerSpans } from './destinations.js';
import { startStack } from './servers.mjs';

let stack: Stack;
let app: ReturnType<typeof startApp>;
beforeAll(async () => {
  stack = await startStack();
  app = startApp(stack, { captureContent: true });
  app.provider.register();
  await runSupportDesk();
  await app.deliver();
});
afterAll(() => stack.stop());

/** Indented span names, in the order in which they started. */
function outline(spans, parentSpanId = undefined) {
  return spans
    .filter((span) => span.parentSpanId === parentSpanId && attribute(span, 'spanledger.kind') !== 'event')
    .sort((a, b) => Number(BigInt(a.startTimeUnixNano) - BigInt(b.startTimeUnixNano)))
    .flatMap((span) => [span.name, ...outline(spans, span.spanId).map((line) => `  ${line}`)]);
}

test("the refund ticket's trace comes back from Jaeger with the right tree", async () => {
  await expectInJaeger(stack, app.spans());
  const { trace_id } = app.events.find((event) => event.conversation_id === 'ticket-102');
  const spans = await jaegerSpans(stack, trace_id);
  expect(JSON.stringify(spans)).not.toContain('@jaeger@warnings');
  expect(outline(spans)).toEqual([
    'invoke_workflow Support desk',
    '  invoke_agent Triage',
    '    guardrail no_card_numbers',
    '    chat gpt-4o-mini',
    '    handoff Triage → Billing',
    '  invoke_agent Billing',
    '    chat gpt-4o-mini',
    '    execute_tool list_charges',
    '    chat gpt-4o-mini',
    '    execute_tool refund_charge',
    '    chat gpt-4o-mini',
  ]);
});

test.for(['acme', 'globex'])("%s's file decodes to the events that the desk saw", (orgId) => {
  const seen = app.events.filter((event) => event.org_id === orgId);
  expect(seen).not.toHaveLength(0);
  expect(eventsIn(join(stack.tenantsDir, `${orgId}.jsonl`))).toEqual(byId(seen));
});

test('only the blocked card number reaches the violation route', () => {
  expect(Object.values(eventsIn(stack.violationsFile))).toMatchObject([
    { event_type: 'policy.violation', org_id: 'acme', conversation_id: 'ticket-103' },
  ]);
});
