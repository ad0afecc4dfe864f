/** What the model says to each customer, reply by reply, when the desk runs without a real endpoint. */
const REPLIES = [
  {
    about: 'A-1042',
    replies: [
      { calls: [['transfer_to_Orders', {}]] },
      { calls: [['track_order', { orderId: 'A-1042' }]] },
      { text: 'Your order A-1042 left our Leeds depot this morning with Parcelways and should reach you on Thursday.' },
    ],
  },
  {
    about: 'B-2210',
    replies: [
      { text: 'I am sorry about the double charge. Billing will put it right.', calls: [['transfer_to_Billing', {}]] },
      { calls: [['list_charges', { invoiceId: 'B-2210' }]] },
      { calls: [['refund_charge', { chargeId: 'ch_82', reason: 'Duplicate of ch_81' }]] },
      {
        text: 'Invoice B-2210 was charged twice. I have refunded the second $49.00; expect it within five working days.',
      },
    ],
  },
  {
    about: 'weekend',
    replies: [{ text: 'Yes. The desk is staffed from 9:00 to 17:00 on Saturdays, and closed on Sundays.' }],
  },
];

let serial = 0;

/** Stands in for OpenAI's Responses endpoint. Nothing else in the desk is scripted. */
export async function scriptedFetch(_url, { body }) {
  const { model, instructions, input, tools } = JSON.parse(body);
  const question = JSON.stringify(input.find((item) => item.role === 'user'));
  const step = input.filter((item) => item.type === 'function_call').length;
  const reply = REPLIES.find(({ about }) => question.includes(about))?.replies[step];
  const { text, calls = [] } = reply ?? {
    text: 'The script has no answer to that. Pass a baseURL to use a real model.',
  };

  const output = calls.map(([name, args]) => ({
    type: 'function_call',
    id: `fc_${++serial}`,
    call_id: `call_${serial}`,
    status: 'completed',
    name,
    arguments: JSON.stringify(args),
  }));
  if (text) {
    const content = [{ type: 'output_text', text, annotations: [] }];
    output.unshift({ type: 'message', id: `msg_${++serial}`, role: 'assistant', status: 'completed', content });
  }
  const [input_tokens, output_tokens] = [[instructions, tools, input], output].map(roughTokens);
  const usage = { input_tokens, output_tokens, total_tokens: input_tokens + output_tokens };
  const id = `resp_${crypto.randomUUID()}`;
  return Response.json({ id, object: 'response', status: 'completed', model, instructions, output, usage });
}

function roughTokens(value) {
  return Math.ceil(JSON.stringify(value).length / 4);
}
