import type { ResponseStream, ReturnControlPayload, Trace, TracePart } from '@aws-sdk/client-bedrock-agent-runtime';
import type { Context } from '@opentelemetry/api';
import { Spanledger } from '../../core/events/attributes.js';
import type { Ending } from '../../tracer/recorder/activity.js';
import { type AgentConfig, AgentSpan } from '../../tracer/recorder/agent-span.js';
import type { Source } from '../../tracer/recorder/source.js';
import { Agent, stepOf } from './agent.js';
import { type AgentRequest, configOf, runOf } from './request.js';
import { Timeline } from './timeline.js';
import type { Turn } from './turns.js';
import { serviceGoesOn } from './unseen-calls.js';

// A step's trace id is a UUID for the agent's turn, then the phase and a counter.
const TURN_ID_LENGTH = 36;

/** One request and its response stream: the run. */
export class Invocation {
  readonly #top: Agent;
  readonly #timeline: Timeline;
  readonly #streamsAnswer: boolean;
  readonly #traced: boolean;
  readonly #collaboratorsByTurn = new Map<string, Agent>();
  readonly #answer: Buffer[] = [];
  #answered = false;
  #heard = false;
  #returnedControl: ReturnControlPayload | undefined;
  #unreportedConfig: AgentConfig | undefined;

  constructor(source: Source, request: AgentRequest, region: string | undefined, turns?: Turn[]) {
    this.#traced = request.enableTrace === true;
    this.#unreportedConfig = configOf(request, region);
    this.#streamsAnswer = request.streamingConfigurations?.streamFinalResponse === true;
    const span = new AgentSpan(source, runOf(request));
    span.set(Spanledger.sourceEnableTrace, request.enableTrace);
    span.onInterrupt(() => {
      this.end({ status: 'incomplete' });
      span.evicted = true;
    });
    this.#timeline = new Timeline(span.startMillis);
    this.#top = new Agent(span, this.#timeline, turns);
    this.#top.guardrailName = request.guardrailConfiguration?.guardrailIdentifier ?? this.#top.guardrailName;
  }

  get context(): Context {
    return this.#top.span.context;
  }

  read({ trace: part, chunk, returnControl }: ResponseStream): void {
    const { span } = this.#top;
    span.run.touch();
    this.#heard = true;
    const at = this.#timeline.read(part?.eventTime);
    this.#reportConfig();
    if (part?.trace) this.#emitterOf(part, part.trace, at).read(part.trace, at);
    if (chunk) {
      this.#answered = true;
      // Kept as bytes, since a chunk may end inside a character.
      if (span.content && chunk.bytes) this.#answer.push(Buffer.from(chunk.bytes));
    }
    if (returnControl) {
      this.#returnedControl = structuredClone(returnControl);
      span.set(Spanledger.sourceRunId, returnControl.invocationId);
    }
  }

  /** `ending` is how the stream ended: empty if it was read to its end. */
  end(ending: Ending): void {
    this.#reportConfig();
    const answer = this.#answer.length > 0 ? Buffer.concat(this.#answer.splice(0)).toString() : undefined;
    const { status, error } = this.#runEnding(ending);
    if (this.#goesOnUnseen(ending)) this.#top.goOnUnseen(ending);
    this.#top.span.retime(this.#timeline.start, this.#timeline.now());
    this.#top.end({ status, error, output: this.#returnedControl ?? answer });
  }

  /** An open model call shows by itself that usage is missing. */
  #goesOnUnseen(ending: Ending): boolean {
    const top = this.#top;
    const over = top.span.ended || top.finished || top.failed || this.#answered || this.#returnedControl !== undefined;
    return this.#traced && !over && !top.anyAwaitsModel && serviceGoesOn(ending, this.#heard);
  }

  #runEnding(ending: Ending): Ending {
    if (ending.error !== undefined) return ending;
    if (this.#returnedControl) return { status: 'paused' };
    const { finished } = this.#top;
    // A streamed answer arrives while its model call is still open.
    const whole = finished || (this.#answered && !(this.#streamsAnswer && this.#top.awaitsModel));
    if (ending.status === undefined) return { status: whole ? 'succeeded' : 'incomplete' };
    // Callers often leave the loop as soon as they have the whole answer.
    return this.#answered && (finished || !this.#streamsAnswer) ? { status: 'succeeded' } : ending;
  }

  /** Waits for the first event, which shows the service's clock. */
  #reportConfig(): void {
    if (this.#unreportedConfig) this.#top.span.configure(this.#unreportedConfig, this.#timeline.start);
    this.#unreportedConfig = undefined;
  }

  #emitterOf({ callerChain = [], collaboratorName }: TracePart, trace: Trace, at: number | undefined): Agent {
    const turnId = turnIdOf(trace);
    if (callerChain.length === 1 || (callerChain.length === 0 && !collaboratorName)) {
      this.#top.turnId ??= turnId;
      return this.#top;
    }
    const path = callerChain.length === 0 ? [undefined] : callerChain.slice(1).map((caller) => caller.agentAliasArn);
    const key = `${turnId} ${collaboratorName} ${path}`;
    let agent = this.#collaboratorsByTurn.get(key);
    if (agent && !agent.span.ended) return agent;
    const late = agent;
    agent = this.#top;
    for (const [depth, aliasArn] of path.entries()) {
      // At any depth, collaboratorName names the top agent's own collaborator.
      const name = depth === 0 ? collaboratorName : undefined;
      const matches: Agent[] = agent.matching(aliasArn, name);
      const candidates: Agent[] =
        matches.length > 0 ? matches : [...agent.collaborators].filter((one) => !one.aliasArn);
      const unheard = depth === path.length - 1 ? candidates.find((one) => one.turnId === undefined) : undefined;
      const next: Agent | undefined = unheard ?? candidates.at(-1);
      if (!next && late) return late;
      agent = next ?? agent.open(name, aliasArn, at);
    }
    agent.turnId ??= turnId;
    this.#collaboratorsByTurn.set(key, agent);
    return agent;
  }
}

function turnIdOf(trace: Trace): string | undefined {
  const members = (stepOf(trace) ?? trace) as object as Record<string, { traceId?: string } | undefined>;
  for (const name in members) return members[name]?.traceId?.slice(0, TURN_ID_LENGTH);
  return undefined;
}
