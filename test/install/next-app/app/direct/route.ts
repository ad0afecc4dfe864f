import OpenAI from 'openai';
import { traceFetch } from 'spanledger/providers';
import { route } from '../../answer';

export const POST = route(async (content) => {
  const openai = new OpenAI({ fetch: traceFetch() });
  const reply = await openai.chat.completions.create({ model: 'gpt-4o', messages: [{ role: 'user', content }] });
  return reply.choices[0].message.content;
});
