import type { SpanData } from '@openai/agents';
import type { Item } from '../../core/genai/formats/responses-items.js';
import type { SideTable } from '../../tracer/runtime/short-lived.js';

/** What a `Runner`'s own hooks say of an agent, where its spans do not. */
export interface AgentHints {
  model?: string;
  instructions?: string;
  handoffDescription?: string;
  /** The names of the guardrails on the agent's tools. */
  toolGuardrails: string[];
  /** `traceIncludeSensitiveData` is off, so no content may be recorded. */
  withheld: boolean;
  input?: Item[];
  /** Set only if the agent gave the run's final output. */
  output?: string;
}

/** What they say of a tool call. The text is for judges, and never reaches a span. */
export interface ToolHints {
  isAgent: boolean;
  input: string | undefined;
  output?: string;
}

/** Kept by span, since a hook can fire before the span's own callback has arrived. */
export interface Hints {
  readonly agents: SideTable<SpanData, AgentHints>;
  readonly tools: SideTable<SpanData, ToolHints>;
}
