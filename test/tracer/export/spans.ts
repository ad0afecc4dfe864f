const resource = { attributes: { 'service.name': 'checkout' } };
const instrumentationScope = { name: 'tests', version: '1.0.0' };
let made = 0;

export function makeSpan(fields = {}) {
  const context = { traceId: 'ab'.repeat(16), spanId: (++made).toString(16).padStart(16, '0'), traceFlags: 1 };
  return {
    name: 'span',
    kind: 0,
    spanContext: () => context,
    startTime: [1_800_000_000, 1],
    endTime: [1_800_000_001, 999_999_999],
    duration: [1, 999_999_998],
    ended: true,
    status: { code: 0 },
    attributes: { 'spanledger.org_id': 'acme' },
    links: [],
    events: [],
    resource,
    instrumentationScope,
    droppedAttributesCount: 0,
    droppedEventsCount: 0,
    droppedLinksCount: 0,
    ...fields,
  };
}

/** A priced model call, as the processor hands it on. */
export const callAttributes = (more = {}) => ({
  'spanledger.org_id': 'acme',
  'spanledger.kind': 'model',
  'spanledger.event_types': ['model.invoke', 'cost.record'],
  'spanledger.cost_usd': 0.25,
  'gen_ai.usage.input_tokens': 1000,
  ...more,
});
