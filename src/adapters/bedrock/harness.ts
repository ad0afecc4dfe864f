import { context } from '@opentelemetry/api';
import { bedrockConverse } from '../../core/genai/formats/converse.js';
import { type Fields, fieldsOf, listOf, nameOf } from '../../core/genai/formats/fields.js';
import type { Reply, StreamReader } from '../../core/genai/formats/format.js';
import { conversationOf } from '../../core/genai/messages.js';
import { hostOf } from '../../core/pricing/sellers.js';
import type { Ending } from '../../tracer/recorder/activity.js';
import type { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { type ModelRequest, ModelSpan } from '../../tracer/recorder/model-span.js';
import type { Source } from '../../tracer/recorder/source.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { startHostedRun } from './agent-runtime.js';
import { HarnessTools } from './harness-tools.js';
import { CALL, type Command, observed, type Result, sendFor } from './middleware.js';
import { wantedTurns } from './turns.js';
import { recordUnseenCalls, serviceGoesOn } from './unseen-calls.js';

const PROVIDERS: Record<string, string | undefined> = {
  bedrockModelConfig: 'aws_bedrock',
  openAiModelConfig: 'openai',
  geminiModelConfig: 'gcp.gemini',
  liteLlmModelConfig: 'litellm',
};
/** After these the agent has more to do. */
const UNFINISHED: readonly unknown[] = [undefined, 'tool_use', 'tool_result', 'partial_turn'];
const CUT_SHORT = /_exceeded$|^hook_stopped$/;

export async function invokeHarness({ args, next, source, signal }: Command): Promise<Result> {
  const run = guarded(CALL, () => new HarnessRun(source, fieldsOf(args.input)));
  if (!run) return next(args);
  wantedTurns.get(args.input)?.push({ span: run.span });
  const result = await sendFor(run, signal, () => context.with(run.span.context, () => next(args)));
  const events = result.output.stream as AsyncIterable<Fields> | undefined;
  if (events) result.output.stream = observed(events, run, signal);
  else guarded(CALL, () => run.end({}));
  return result;
}

/** The stream names no model, so it is known only if the request sets it. */
function modelOf(request: Fields): ModelRequest {
  const [kind = '', config] = Object.entries(fieldsOf(request.model)).find(([, value]) => value) ?? [];
  const settings = fieldsOf(config);
  return { model: nameOf(settings.modelId), provider: PROVIDERS[kind], host: hostOf(settings.apiBase), settings };
}

/** A harness streams its whole loop in Converse's events. A usage event covers the replies since the one before it. */
class HarnessRun {
  readonly span: AgentSpan;
  readonly #model: ModelRequest;
  readonly #tools: HarnessTools;
  #call: { span: ModelSpan; replies: StreamReader[] } | undefined;
  #reply: StreamReader | undefined;
  #answer: Reply['output'];
  #stopReason: string | undefined;
  #heard = false;

  constructor(source: Source, request: Fields) {
    this.span = startHostedRun(source, request.harnessArn, request.runtimeSessionId);
    this.#model = modelOf(request);
    this.#tools = new HarnessTools(this.span);
    this.span.onInterrupt(() => this.#interrupt());
    if (this.span.content) this.span.setInputMessages(conversationOf(request.systemPrompt, listOf(request.messages)));
  }

  read(event: Fields): void {
    this.span.run.touch();
    this.#heard = true;
    if (event.messageStart) this.#startMessage(fieldsOf(event.messageStart).role === 'assistant');
    if (event.metadata) this.#endCall(bedrockConverse.readUsage(fieldsOf(event.metadata).usage));
    else this.#reply?.add(event);
    this.#tools.read(event);
    if (!event.messageStop) return;
    this.#stopReason = nameOf(fieldsOf(event.messageStop).stopReason);
    this.#answer = this.#reply?.reply().output ?? this.#answer;
    this.#reply = undefined;
  }

  /** `ending` is how the stream ended: empty if it was read to its end. */
  end(ending: Ending): void {
    const finished = !UNFINISHED.includes(this.#stopReason);
    const outcome = this.#outcome(ending, finished);
    if (this.#call) this.#endCall(this.#reply ? outcome : {});
    else if (!finished && !this.span.ended && outcome.status !== 'paused' && serviceGoesOn(ending, this.#heard)) {
      recordUnseenCalls(this.span, outcome);
    }
    this.#tools.end(outcome.status === 'succeeded' ? { status: 'incomplete' } : outcome);
    this.span.setOutputMessages(this.#answer);
    this.span.end(outcome);
  }

  /** The stream may yet go on, with the open call's usage and the run's real end. */
  #interrupt(): void {
    const call = this.#call;
    this.end({ status: 'incomplete' });
    this.#call = call;
    this.span.evicted = true;
  }

  #outcome(ending: Ending, finished: boolean): Ending {
    const reason = this.#stopReason ?? '';
    if (ending.error !== undefined) return ending;
    // The caller runs an inline function, and sends its result with the next request.
    if (reason === 'interrupted' || (reason === 'tool_use' && !ending.status)) return { status: 'paused' };
    if (finished) return { status: CUT_SHORT.test(reason) ? 'incomplete' : 'succeeded' };
    return { status: ending.status ?? 'incomplete' };
  }

  #startMessage(isReply: boolean): void {
    this.#stopReason = undefined;
    if (!isReply) return;
    this.#call ??= { span: new ModelSpan(this.span, this.#model), replies: [] };
    this.#reply = bedrockConverse.readStream(this.span.run.content !== undefined);
    this.#call.replies.push(this.#reply);
  }

  /** Usage with no reply since the last can only repeat or sum what has been counted. */
  #endCall(response: Reply & Ending): void {
    const replies = this.#call?.replies.map((reader) => reader.reply()) ?? [];
    this.#call?.span.end({
      ...response,
      usageGap: response.usageGap ?? (response.usage && replies.length > 1 ? 'summed' : undefined),
      finishReasons: replies.at(-1)?.finishReasons,
      output: replies.flatMap(({ output }) => output ?? []),
    });
    this.#call = undefined;
  }
}
