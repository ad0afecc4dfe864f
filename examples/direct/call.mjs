// A model call with no agent framework: only the client's fetch is wrapped.
import OpenAI from 'openai';
import { withLabels, withOrg } from 'spanledger';
import { traceFetch } from 'spanledger/providers';

/** Stands in for the network. In your application, write `traceFetch()`. */
async function scriptedFetch() {
  return Response.json({
    id: 'chatcmpl-summary',
    model: 'gpt-5-mini-2025-08-07',
    choices: [
      { index: 0, finish_reason: 'stop', message: { role: 'assistant', content: 'A double charge, refunded.' } },
    ],
    usage: {
      prompt_tokens: 1800,
      completion_tokens: 40,
      total_tokens: 1840,
      prompt_tokens_details: { cached_tokens: 1024 },
    },
  });
}

const openai = new OpenAI({
  apiKey: 'scripted',
  baseURL: 'https://api.openai.com/v1',
  fetch: traceFetch(scriptedFetch),
});

export function runDirectCall() {
  const request = { model: 'gpt-5-mini', messages: [{ role: 'user', content: "Sum up today's tickets." }] };
  return withOrg('acme', () => withLabels({ feature: 'digest' }, () => openai.chat.completions.create(request)));
}
