import { Agent, run } from '@openai/agents';
import { route } from '../../answer';

const agent = new Agent({ name: 'Support', model: 'gpt-4o' });

export const POST = route(async (question) => (await run(agent, question)).finalOutput);
