import type { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { shared } from '../../tracer/runtime/globals.js';

/** One agent's turn in a hosted run. Only a collaborator's has its text here. */
export interface Turn {
  span: AgentSpan;
  input?: unknown;
  output?: unknown;
}

/** By a command's input, the list in which a runner wants that command's turns, the top agent's first. */
export const wantedTurns = shared('bedrock.turns', () => new WeakMap<object, Turn[]>());
