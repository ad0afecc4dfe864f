import { Agent, run, tool } from '@openai/agents';
import OpenAI from 'openai';
import { traceFetch } from 'spanledger/providers';
import { z } from 'zod';
import { route } from '../../answer';

const summarise = tool({
  name: 'summarise',
  description: 'Asks a model of its own.',
  parameters: z.object({}),
  execute: async () =>
    (await new OpenAI({ fetch: traceFetch() }).responses.create({ model: 'gpt-4o', input: 'Hi' })).id,
});
const agent = new Agent({ name: 'Researcher', model: 'gpt-4o', tools: [summarise] });

export const POST = route(async (question) => (await run(agent, question)).finalOutput);
