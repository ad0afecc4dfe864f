import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const step = (stepName, ...events) => [
  { type: 'STEP_STARTED', stepName },
  ...events,
  { type: 'STEP_FINISHED', stepName },
];

const delta = (...operations) => ({ type: 'STATE_DELTA', delta: operations });

const say = (messageId, text) => [
  { type: 'TEXT_MESSAGE_START', messageId, role: 'assistant' },
  ...text.split(/(?<= )/).map((word) => ({ type: 'TEXT_MESSAGE_CONTENT', messageId, delta: word })),
  { type: 'TEXT_MESSAGE_END', messageId },
];

const call = (toolCallId, toolCallName, input, result) => [
  { type: 'TOOL_CALL_START', toolCallId, toolCallName },
  ...JSON.stringify(input)
    .match(/.{1,16}/g)
    .map((part) => ({ type: 'TOOL_CALL_ARGS', toolCallId, delta: part })),
  { type: 'TOOL_CALL_END', toolCallId },
  { type: 'TOOL_CALL_RESULT', toolCallId, messageId: `${toolCallId}-result`, content: JSON.stringify(result) },
];

const TRAINS = [
  { id: 'IC-521', departs: '08:09', arrives: '11:21', fare: 26.85 },
  { id: 'AP-125', departs: '09:30', arrives: '12:20', fare: 33.9 },
];

function search({ state }) {
  return {
    events: [
      { type: 'STATE_SNAPSHOT', snapshot: { ...state, stage: 'searching', options: [] } },
      ...step(
        'search',
        ...call('call-search', 'search_trains', state.trip, { trains: TRAINS }),
        ...TRAINS.map((value) => delta({ op: 'add', path: '/options/-', value })),
      ),
      ...step(
        'answer',
        ...say('offer', 'Two trains reach Porto by lunch: the 08:09 for €26.85 and the faster 09:30 for €33.90.'),
        delta({ op: 'replace', path: '/stage', value: 'choosing' }),
      ),
    ],
    usage: [{ provider: 'openai', model: 'gpt-4o-mini', inputTokens: 1840, outputTokens: 96 }],
  };
}

function book({ state }) {
  const booking = { reference: 'PT-48213', train: state.selected, coach: 4, seat: 61 };
  return {
    events: [
      delta({ op: 'replace', path: '/stage', value: 'booking' }),
      ...step(
        'book',
        ...call('call-book', 'reserve_seat', { train: state.selected, seat: state.preferences.seat }, booking),
        delta(
          { op: 'add', path: '/booking', value: booking },
          { op: 'remove', path: '/options' },
          { op: 'replace', path: '/stage', value: 'booked' },
        ),
      ),
      ...step('answer', ...say('confirmation', 'Booked: coach 4, window seat 61. Your reference is PT-48213.')),
    ],
    usage: [{ provider: 'openai', model: 'gpt-4o', inputTokens: 2310, cachedInputTokens: 1792, outputTokens: 74 }],
  };
}

/** A scripted AG-UI server on loopback, so that the example needs no model and no key. */
export async function startTripServer() {
  const server = createServer(async (request, response) => {
    const input = await json(request);
    const ids = { threadId: input.threadId, runId: input.runId };
    const { events, usage } = input.state.selected ? book(input) : search(input);
    response.writeHead(200, { 'content-type': 'text/event-stream', connection: 'close' });
    for (const event of [{ type: 'RUN_STARTED', ...ids }, ...events, { type: 'RUN_FINISHED', ...ids, usage }]) {
      await sleep(event.type === 'TOOL_CALL_RESULT' ? 40 : 2);
      response.write(`data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}
