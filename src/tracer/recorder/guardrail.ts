import { Spanledger } from '../../core/events/attributes.js';
import { Activity, type Ending, type SpanOwner, type Start } from './activity.js';

export interface GuardrailCheck extends Start, Ending {
  name: string;
  triggered: boolean;
  stage?: 'input' | 'output' | 'tool_input' | 'tool_output';
  /** The kinds of rule that intervened, as the service names them. They are no content. */
  policies?: string[];
  /** What the guardrail found. */
  output?: unknown;
}

/** A check that intervened is a violation; one that passed is a span without an event. */
export function recordGuardrail(owner: SpanOwner, check: GuardrailCheck): void {
  const kind = check.triggered ? 'violation' : 'guardrail';
  const activity = new Activity(owner, { name: `${kind} ${check.name}`, kind }, check);
  activity.set(Spanledger.guardrailName, check.name);
  activity.set(Spanledger.guardrailStage, check.stage);
  activity.set(Spanledger.guardrailPolicies, check.policies?.length ? check.policies : undefined);
  activity.setContent(Spanledger.output, check.output);
  activity.end(check);
}
