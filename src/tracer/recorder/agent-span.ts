import { GenAi, Spanledger } from '../../core/events/attributes.js';
import type { Message } from '../../core/genai/messages.js';
import { sameJson } from '../../core/json/json.js';
import { toJson } from '../../core/json/snapshot.js';
import { livePolicies } from '../context/policy.js';
import { Activity, type Ending, type SpanOwner, type Start } from './activity.js';
import { emitEvent } from './emit.js';

export interface AgentStart extends Start {
  name: string;
  id?: string;
  input?: unknown;
  /** A trace that holds agents but is not one itself. */
  workflow?: boolean;
  /** The framework's own ids. */
  sourceTraceId?: string;
  sourceSpanId?: string;
  sourceRunId?: string;
}

export interface AgentConfig {
  /** Default: `cloud`. */
  type?: 'cloud' | 'on_prem' | 'simulated';
  region?: string;
  attributes: {
    agent_id?: string;
    agent_alias_id?: string;
    enable_trace?: boolean;
    model?: string;
    tools?: string[];
    handoffs?: string[];
    instructions?: string;
    handoff_description?: string;
  };
}

/** An agent's turn at work. The outermost one is the run. */
export class AgentSpan extends Activity {
  constructor(owner: SpanOwner, start: AgentStart) {
    const operation = start.workflow ? 'invoke_workflow' : 'invoke_agent';
    const shape = {
      name: `${operation} ${start.name}`,
      kind: 'agent',
      operation,
      event: 'agent.input',
      agentName: start.name,
    } as const;
    super(owner, shape, start);
    this.set(GenAi.agentId, start.id);
    this.set(Spanledger.subtype, start.workflow ? 'trace' : undefined);
    this.set(Spanledger.sourceTraceId, start.sourceTraceId);
    this.set(Spanledger.sourceSpanId, start.sourceSpanId);
    this.set(Spanledger.sourceRunId, start.sourceRunId);
    this.setContent(Spanledger.input, start.input);
  }

  /** In place of `input`, when it is a conversation. */
  setInputMessages(messages: readonly Message[] | undefined): void {
    this.setMessages(GenAi.inputMessages, messages);
  }

  /** In place of `output`, when it is a conversation. */
  setOutputMessages(messages: readonly Message[] | undefined): void {
    this.setMessages(GenAi.outputMessages, messages);
  }

  /** Gives `environment.config` the first time for this tenant and agent, and again when it changes. */
  configure({ type = 'cloud', region, attributes }: AgentConfig, atMillis?: number): void {
    const { policy, orgId } = this.run;
    if (orgId === undefined || policy.switchedOff.has('environment.config')) return;
    const key = `${orgId}\0${this.source.framework}\0${this.agentName}\0${attributes.agent_alias_id}`;
    const payload = { environment: { type, region, attributes } };
    if (sameJson(payload, policy.agentConfigs.get(key))) return;
    policy.agentConfigs.set(key, toJson(payload));
    emitEvent(this, 'environment.config', payload, atMillis);
  }

  override end(ending: Ending & { output?: unknown } = {}): void {
    if (this.evicted && ending.status !== 'incomplete') this.#endLate(ending);
    this.setContent(Spanledger.output, ending.output);
    super.end(ending);
  }

  /** An ended span cannot change, so one more says how the agent really ended. */
  #endLate(ending: Ending & { output?: unknown }): void {
    this.evicted = false;
    if (!livePolicies.has(this.run.policy)) return;
    const shape = { name: `late_end ${this.agentName}`, kind: 'step', event: 'agent.output' } as const;
    const late = new Activity(this, shape, { startMillis: ending.endMillis });
    late.set(Spanledger.lateEndOf, this.span.spanContext().spanId);
    // `end` replaces this with any other status.
    late.set(Spanledger.runStatus, 'succeeded');
    late.setContent(Spanledger.output, ending.output);
    late.end(ending);
  }
}
