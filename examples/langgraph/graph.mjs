import { tool } from '@langchain/core/tools';
import { createReactAgent } from '@langchain/langgraph/prebuilt';
import { createHandoffTool, createSwarm } from '@langchain/langgraph-swarm';
import { withOrg } from 'spanledger';
import { instrumentLangGraph } from 'spanledger/langgraph';
import { z } from 'zod';
import { scriptedModel, tokens } from './scripted-model.mjs';

const findBooking = tool(({ reference }) => ({ reference, flight: 'NW 482', status: 'cancelled', fare: 'flex' }), {
  name: 'find_booking',
  description: 'Look up a booking by its reference.',
  schema: z.object({ reference: z.string() }),
});

const searchFlights = tool(
  () => [
    { flight: 'NW 486', departs: '17:40', seats: 3 },
    { flight: 'NW 490', departs: '21:15', seats: 12 },
  ],
  {
    name: 'search_flights',
    description: "List today's flights on a route.",
    schema: z.object({ from: z.string(), to: z.string() }),
  },
);

const rebook = tool(({ reference, flight }) => ({ reference, flight, seat: '14C', fee: 0 }), {
  name: 'rebook',
  description: 'Move a booking to another flight.',
  schema: z.object({ reference: z.string(), flight: z.string() }),
});

/** Picks the reply by the tool whose result came last, so that the graph can be run any number of times. */
const replyAfter = (replies) => (request) => replies[request.messages.at(-1).name ?? 'user'];

const frontDesk = createReactAgent({
  name: 'front_desk',
  prompt: 'Find the booking, and pass cancelled flights to rebooking.',
  tools: [findBooking, createHandoffTool({ agentName: 'rebooking' })],
  llm: scriptedModel(
    replyAfter({
      user: { calls: [['find_booking', { reference: 'K7Q2LM' }]], usage: tokens(412, 21) },
      find_booking: {
        text: 'Flight NW 482 on booking K7Q2LM was cancelled. Please rebook it for today.',
        calls: [['transfer_to_rebooking']],
        usage: tokens(478, 37),
      },
    }),
    { model: 'gpt-4o-mini' },
  ),
});

const rebooking = createReactAgent({
  name: 'rebooking',
  prompt: 'Move the traveller to the earliest flight with a free seat.',
  tools: [searchFlights, rebook],
  llm: scriptedModel(
    replyAfter({
      transfer_to_rebooking: { calls: [['search_flights', { from: 'LIS', to: 'AMS' }]], usage: tokens(1240, 24) },
      search_flights: {
        calls: [['rebook', { reference: 'K7Q2LM', flight: 'NW 486' }]],
        usage: tokens(1335, 29, 1152),
      },
      rebook: {
        text: 'You are on NW 486 to Amsterdam, leaving at 17:40 today in seat 14C. There is no fee.',
        usage: tokens(1402, 31, 1280),
      },
    }),
  ),
});

/** Its nodes are `front_desk` and `rebooking`. */
export const graph = instrumentLangGraph(
  createSwarm({ agents: [frontDesk, rebooking], defaultActiveAgent: 'front_desk' }).compile({ name: 'travel_desk' }),
);

export const input = {
  messages: [{ role: 'user', content: 'My Lisbon to Amsterdam flight was cancelled. The booking is K7Q2LM.' }],
};

/** Runs the graph once, under whatever OpenTelemetry SDK is registered, and returns its answer. */
export async function runLangGraphDemo(orgId = 'northwind-travel') {
  const { messages } = await withOrg(orgId, () => graph.invoke(input, { configurable: { thread_id: 'trip-K7Q2LM' } }));
  return messages.at(-1).text;
}
