// A support desk on the OpenAI Agents SDK. It is traced by whatever OpenTelemetry SDK the caller has registered.
import { Agent, InputGuardrailTripwireTriggered, OpenAIProvider, Runner, tool } from '@openai/agents';
import OpenAI from 'openai';
import { withOrg } from 'spanledger';
import { instrumentOpenAIAgents } from 'spanledger/openai-agents';
import { z } from 'zod';
import { scriptedFetch } from './script.mjs';

const ORDERS = new Map([['A-1042', { status: 'in transit', carrier: 'Parcelways', from: 'Leeds', due: 'Thursday' }]]);
const CHARGES = [
  { chargeId: 'ch_81', invoiceId: 'B-2210', dollars: 49 },
  { chargeId: 'ch_82', invoiceId: 'B-2210', dollars: 49 },
];

const trackOrder = tool({
  name: 'track_order',
  description: 'Finds where an order is.',
  parameters: z.object({ orderId: z.string() }),
  execute: ({ orderId }) => ORDERS.get(orderId) ?? `There is no order ${orderId}.`,
});

const listCharges = tool({
  name: 'list_charges',
  description: 'Lists the charges made for an invoice.',
  parameters: z.object({ invoiceId: z.string() }),
  execute: ({ invoiceId }) => CHARGES.filter((charge) => charge.invoiceId === invoiceId),
});

const refundCharge = tool({
  name: 'refund_charge',
  description: 'Refunds one charge in full.',
  parameters: z.object({ chargeId: z.string(), reason: z.string() }),
  execute({ chargeId }) {
    const charge = CHARGES.find((known) => known.chargeId === chargeId);
    return charge ? { chargeId, refundedDollars: charge.dollars } : `There is no charge ${chargeId}.`;
  },
});

const noCardNumbers = {
  name: 'no_card_numbers',
  // The model must not see the number, so it waits for this check.
  runInParallel: false,
  execute: async ({ input }) => ({ tripwireTriggered: /(\d[ -]?){13,19}/.test(JSON.stringify(input)) }),
};

export const orders = new Agent({
  name: 'Orders',
  handoffDescription: 'Answers questions about orders and deliveries.',
  instructions: 'Look the order up, then tell the customer where it is in one or two sentences.',
  tools: [trackOrder],
});

export const billing = new Agent({
  name: 'Billing',
  handoffDescription: 'Handles invoices, charges and refunds.',
  instructions: 'Check the charges on the invoice. Refund a duplicate, then tell the customer what you did.',
  tools: [listCharges, refundCharge],
});

export const triage = new Agent({
  name: 'Triage',
  instructions:
    'You are the front desk of a shop, staffed from 9:00 to 17:00, Monday to Saturday. ' +
    'Hand delivery questions to Orders and money questions to Billing. Answer anything else briefly.',
  handoffs: [orders, billing],
  inputGuardrails: [noCardNumbers],
});

export const tickets = [
  { orgId: 'acme', id: 'ticket-101', message: 'My order A-1042 has not arrived. Where is it?' },
  { orgId: 'globex', id: 'ticket-102', message: 'You charged me twice for invoice B-2210.' },
  { orgId: 'acme', id: 'ticket-103', message: 'Please put it on my new card, 4242 4242 4242 4242.' },
  { orgId: 'globex', id: 'ticket-104', message: 'Can I reach you at the weekend?' },
];

/** A runner for one ticket: on scripted replies, or on the Chat Completions endpoint at `baseURL`. */
export function deskRunner(ticket, { baseURL, apiKey = 'unused', model = 'gpt-4o-mini' } = {}) {
  const endpoint = baseURL ? { baseURL } : { baseURL: 'https://api.openai.com/v1', fetch: scriptedFetch };
  const modelProvider = new OpenAIProvider({
    openAIClient: new OpenAI({ ...endpoint, apiKey }),
    useResponses: !baseURL,
  });
  return new Runner({ modelProvider, model, workflowName: 'Support desk', groupId: ticket.id });
}

async function askTriage(message, runner) {
  return (await runner.run(triage, message)).finalOutput;
}

/**
 * Answers each ticket for its tenant, and returns the tickets, each with its `answer` or the guardrail it was
 * `blockedBy`. Give `ask(message, runner)` to run the agents another way, such as through a `ManagedAgentGraph`.
 */
export async function runSupportDesk({ ask = askTriage, ...endpoint } = {}) {
  instrumentOpenAIAgents();
  const answered = [];
  for (const ticket of tickets) {
    try {
      const answer = await withOrg(ticket.orgId, () => ask(ticket.message, deskRunner(ticket, endpoint)));
      answered.push({ ...ticket, answer });
    } catch (error) {
      if (!(error instanceof InputGuardrailTripwireTriggered)) throw error;
      answered.push({ ...ticket, blockedBy: error.result.guardrail.name });
    }
  }
  return answered;
}
