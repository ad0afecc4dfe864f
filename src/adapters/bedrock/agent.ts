import type {
  AgentCollaboratorInvocationInput,
  AgentCollaboratorInvocationOutput,
  FailureTrace,
  GuardrailTrace,
  Observation,
  OrchestrationTrace,
  Trace,
} from '@aws-sdk/client-bedrock-agent-runtime';
import { Spanledger, UNAVAILABLE } from '../../core/events/attributes.js';
import { describeError } from '../../core/privacy/errors.js';
import type { Ending } from '../../tracer/recorder/activity.js';
import { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { recordGuardrail } from '../../tracer/recorder/guardrail.js';
import { recordHandoff } from '../../tracer/recorder/handoff.js';
import { startStep } from '../../tracer/recorder/step-span.js';
import { policiesOf } from './guardrail-policies.js';
import { ModelCalls } from './model-calls.js';
import { Repeats } from './repeats.js';
import type { Timeline } from './timeline.js';
import { ToolCalls } from './tool-calls.js';
import type { Turn } from './turns.js';

const ALIAS_ARN = /:agent-alias\/([^/]+)\/([^/]+)$/;

/** One agent's turn in a run, the top agent's or a collaborator's: reads the traces that this agent emits. */
export class Agent {
  readonly span: AgentSpan;
  /** Those still at work. */
  readonly collaborators = new Set<Agent>();
  aliasArn: string | undefined;
  /** The service's id for this turn, once a trace has shown it. */
  turnId: string | undefined;
  /** Whether the agent has given its final response. */
  finished = false;
  guardrailName = 'bedrock_guardrail';
  readonly #timeline: Timeline;
  readonly #models: ModelCalls;
  readonly #tools: ToolCalls;
  readonly #repeats = new Repeats();
  readonly #turns: Turn[] | undefined;
  #turn: Turn | undefined;
  #finalText: string | undefined;
  #failure: FailureTrace | undefined;

  constructor(span: AgentSpan, timeline: Timeline, turns: Turn[] | undefined, input?: unknown) {
    this.span = span;
    this.#turns = turns;
    this.#turn = turns && { span, input };
    if (this.#turn) turns?.push(this.#turn);
    this.#timeline = timeline;
    this.#models = new ModelCalls(span, timeline);
    this.#tools = new ToolCalls(span, timeline);
  }

  get failed(): boolean {
    return this.#failure !== undefined;
  }

  /** Whether this agent or one below it awaits a model. */
  get anyAwaitsModel(): boolean {
    return this.awaitsModel || [...this.collaborators].some((collaborator) => collaborator.anyAwaitsModel);
  }

  get awaitsModel(): boolean {
    return this.#models.awaited;
  }

  read(trace: Trace, at: number | undefined): void {
    const step = stepOf(trace);
    if (step) this.#readStep(step, at);
    else if (trace.guardrailTrace) this.#recordGuardrail(trace.guardrailTrace, at);
    else if (trace.failureTrace) this.#failure = { ...trace.failureTrace };
    else if (trace.customOrchestrationTrace) {
      const { startMillis, endMillis } = this.#timeline.interval(undefined, at);
      const step = startStep(this.span, { name: 'custom_orchestration', startMillis });
      step.setContent(Spanledger.output, trace.customOrchestrationTrace.event?.text);
      step.end({ endMillis });
    }
  }

  /** Starts a collaborator's turn. Without a name it goes by its agent id. */
  open(name: string | undefined, aliasArn: string | undefined, at: number | undefined, input?: unknown): Agent {
    const [, id] = ALIAS_ARN.exec(aliasArn ?? '') ?? [];
    const startMillis = at ?? this.#timeline.now();
    const span = new AgentSpan(this.span, { name: name ?? id ?? UNAVAILABLE, id, input, startMillis });
    const collaborator = new Agent(span, this.#timeline, this.#turns, input);
    collaborator.aliasArn = aliasArn;
    this.collaborators.add(collaborator);
    return collaborator;
  }

  /** The collaborators at work that fit best: inline ones may share an ARN, or have none. */
  matching(aliasArn: string | undefined, name: string | undefined): Agent[] {
    const all = [...this.collaborators];
    const byArn = all.filter((agent) => aliasArn !== undefined && agent.aliasArn === aliasArn);
    const byName = (byArn.length > 0 ? byArn : all).filter((agent) => agent.span.agentName === name);
    return byName.length > 0 ? byName : byArn;
  }

  /** Ends the turn and all that is open in it. Work that outlasts a turn that succeeded is `incomplete`. */
  goOnUnseen(ending: Ending): void {
    this.#models.goOnUnseen(ending);
  }

  end(ending: Ending & { output?: unknown }): void {
    const { status, error, endMillis } = this.#withFailure(ending);
    const succeeded = (status ?? 'succeeded') === 'succeeded' && error === undefined;
    const rest: Ending = succeeded ? { status: 'incomplete' } : { status, error };
    for (const collaborator of this.collaborators) {
      collaborator.end({ ...(collaborator.finished ? {} : rest), endMillis: this.#timeline.now() });
    }
    this.collaborators.clear();
    this.#models.end(rest);
    this.#tools.end(rest);
    this.span.set(Spanledger.sourceTraceId, this.turnId);
    const output = ending.output ?? this.#finalText;
    if (this.#turn) this.#turn.output = output;
    this.span.end({ status, error, endMillis, output });
  }

  /** A failure trace gives the reason; the exception that may follow it gives the type. */
  #withFailure(ending: Ending): Ending {
    if (!this.#failure) return ending;
    this.span.set(Spanledger.sourceFailureCode, this.#failure.failureCode);
    const name = ending.error === undefined ? 'FailureTrace' : describeError(ending.error).type;
    return { ...ending, status: 'failed', error: { name, message: this.#failure.failureReason ?? name } };
  }

  #readStep(step: OrchestrationTrace, at: number | undefined): void {
    const { modelInvocationInput, modelInvocationOutput, rationale, invocationInput, observation } = step;
    if (modelInvocationInput) this.#models.ask(modelInvocationInput, at);
    else if (modelInvocationOutput) this.#models.answer(modelInvocationOutput, at);
    else this.#models.actOn((rationale ?? invocationInput ?? observation)?.traceId, at, rationale?.text);

    const handoff = invocationInput?.agentCollaboratorInvocationInput;
    if (handoff) this.#handOff(handoff, invocationInput.traceId, at);
    else if (invocationInput) this.#tools.ask(invocationInput, at);
    else if (observation) this.#observe(observation, at);
  }

  #observe(observation: Observation, at: number | undefined): void {
    const { finalResponse, agentCollaboratorInvocationOutput: returned } = observation;
    if (returned) this.#endCollaborator(returned, at);
    else if (finalResponse) {
      this.#timeline.interval(finalResponse.metadata, at);
      this.finished = true;
      this.#finalText = finalResponse.text;
      this.#failure = undefined;
    } else this.#tools.answer(observation, at);
  }

  #handOff(handoff: AgentCollaboratorInvocationInput, traceId: string | undefined, at: number | undefined): void {
    const { agentCollaboratorName: name, agentCollaboratorAliasArn: aliasArn, input } = handoff;
    if (this.#repeats.has(traceId, at, name, input?.text)) return;
    const context = input?.text ?? input?.returnControlResults;
    const { agentName, startMillis } = this.open(name, aliasArn, at, context).span;
    const route = { from: this.span.agentName as string, to: agentName as string, context, startMillis };
    recordHandoff(this.span, route, context === undefined ? 'route' : 'context');
  }

  #endCollaborator(returned: AgentCollaboratorInvocationOutput, at: number | undefined): void {
    const { output, metadata } = returned;
    if (metadata?.clientRequestId && this.#repeats.has(metadata.clientRequestId, at)) return;
    // One collaborator may be at work on several requests.
    const candidates = this.matching(returned.agentCollaboratorAliasArn, returned.agentCollaboratorName);
    const collaborator =
      candidates.find((agent) => agent.finished && agent.#finalText === output?.text) ??
      candidates.find((agent) => agent.finished) ??
      candidates[0];
    if (!collaborator) return;
    this.collaborators.delete(collaborator);
    collaborator.end({
      status: output?.returnControlPayload ? 'paused' : undefined,
      output: output?.text ?? output?.returnControlPayload,
      endMillis: this.#timeline.interval(metadata, at).endMillis,
    });
  }

  #recordGuardrail(guardrail: GuardrailTrace, at: number | undefined): void {
    const { action, traceId, inputAssessments, outputAssessments, metadata } = guardrail;
    if (metadata?.clientRequestId && this.#repeats.has(metadata.clientRequestId, at)) return;
    const onOutput = outputAssessments?.length || traceId?.includes('-post-');
    const onInput = inputAssessments?.length || traceId?.includes('-pre-');
    const triggered = action === 'INTERVENED';
    recordGuardrail(this.span, {
      ...this.#timeline.interval(metadata, at),
      name: this.guardrailName,
      triggered,
      stage: onOutput ? 'output' : onInput ? 'input' : undefined,
      policies: triggered ? policiesOf([inputAssessments ?? [], outputAssessments ?? []].flat()) : undefined,
      output: triggered ? { inputAssessments, outputAssessments } : undefined,
    });
  }
}

/** The four phases that call models have the same members, or some of them. */
export function stepOf(trace: Trace): OrchestrationTrace | undefined {
  const { orchestrationTrace, routingClassifierTrace, preProcessingTrace, postProcessingTrace } = trace;
  return (orchestrationTrace ?? routingClassifierTrace ?? preProcessingTrace ?? postProcessingTrace) as
    | OrchestrationTrace
    | undefined;
}
