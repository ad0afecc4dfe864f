import { RETURN_DAYS } from './cases.mjs';

/** Stands in for OpenAI's Chat Completions endpoint. Told to avoid numbers, it leaves out all but the longest periods. */
export async function scriptedFetch(_url, { body }) {
  const { model, messages } = JSON.parse(body);
  const [prompt, question] = messages.map(({ content }) => JSON.stringify(content));
  const [, days] = Object.entries(RETURN_DAYS).find(([product]) => question.includes(product));
  const vague = /avoid numbers/i.test(prompt) && days < 60;
  const content = vague ? 'You have a few weeks.' : `You have ${days} days.`;
  return Response.json({
    id: crypto.randomUUID(),
    model,
    choices: [{ message: { role: 'assistant', content }, finish_reason: 'stop' }],
    usage: { prompt_tokens: Math.ceil(body.length / 4), completion_tokens: Math.ceil(content.length / 4) },
  });
}
