import { Agent, type Handoff, handoff, RunContext, RunState, type Tool } from '@openai/agents';

// biome-ignore lint/suspicious/noExplicitAny: the SDK's own spelling of an agent with any context and output
export type AnyAgent = Agent<any, any>;

/** Only an agent's tool has stream events to subscribe to. */
export function isAgentTool(tool: object): boolean {
  return 'on' in tool;
}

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

/** The tool does not show its agent, but a `RunState` lists all agents to its tool tracker when it is serialised. */
function agentBehind(tool: Tool): AnyAgent | undefined {
  const holder = new Agent({ name: 'Holder', tools: [tool] });
  let listed: AnyAgent[] = [];
  try {
    const state = new RunState(new RunContext(), '', holder, 1);
    state._toolUseTracker.toJSON = (options) => {
      listed = [...(options?.agentIdentityKeys?.keys() ?? [])];
      return {};
    };
    state.toJSON();
  } catch {
    // Another release of the SDK may keep its state differently.
  }
  return listed.find((agent) => agent !== holder);
}
