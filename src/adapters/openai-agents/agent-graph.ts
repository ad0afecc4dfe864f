import { type Agent, type Handoff, handoff } from '@openai/agents';
import { agentBehind, isAgentTool } from './compat.js';

// biome-ignore lint/suspicious/noExplicitAny: the SDK's own spelling of an agent with any context and output
export type AnyAgent = Agent<any, any>;

/** The SDK's `getHandoff` does not know a handoff from another copy of the SDK. */
export function isHandoff(target: object): target is Handoff {
  return 'agentName' in target;
}

export function handoffsOf({ handoffs }: AnyAgent): Handoff[] {
  return handoffs.map((target) => (isHandoff(target) ? target : handoff(target as AnyAgent)));
}

/** Every agent that `root` can reach, or undefined if a tool hides one. */
export function reachableAgents(root: AnyAgent): AnyAgent[] | undefined {
  const agents = new Set([root]);
  for (const agent of agents) {
    for (const target of handoffsOf(agent)) agents.add(target.agent);
    for (const tool of agent.tools.filter(isAgentTool)) {
      const behind = agentBehind(tool);
      if (!behind) return undefined;
      agents.add(behind);
    }
  }
  return [...agents];
}
