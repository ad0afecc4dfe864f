import type { RunStatus } from '../core/events/attributes.js';
import { optionsChecker, Rule } from '../core/options.js';
import type { Activity } from '../tracer/recorder/activity.js';
import { ADAPTER_OPTIONS, type AdapterOptions } from '../tracer/recorder/source.js';
import { globalKey } from '../tracer/runtime/globals.js';

/** One activation of a node, to be judged. Its text is real even with content off, and never reaches a span. */
export interface EvalRequest {
  nodeKey: string;
  input: string;
  output: string;
  /** The case's, in an experiment. */
  expected?: unknown;
  traceId?: string;
  spanId?: string;
}

export interface RunnerContext extends AdapterOptions {
  /** Whether the node has a judge. Only such nodes give requests. Default: every node. */
  isJudged?: (nodeKey: string) => boolean;
}

export interface RunnerResult<Raw> {
  /** The final answer as text; empty if there is none. */
  output: string;
  status: RunStatus;
  /** The framework's own result. */
  raw: Raw;
  evalRequests: EvalRequest[];
}

/** Runs and traces one framework's graph. A runner returns data and calls no judge. */
export interface GraphRunner<Input, Options, Raw> {
  /** The nodes that can be judged, or undefined if the graph cannot be inspected. */
  nodeKeys(): string[] | undefined;
  /** Rejects with the framework's own error if the run fails. */
  run(input: Input, options?: Options, context?: RunnerContext): Promise<RunnerResult<Raw>>;
}

const contextProblem = optionsChecker("A runner's context", { ...ADAPTER_OPTIONS, isJudged: Rule.function });

export function checkContext(runner: string, context: RunnerContext): void {
  const problem = contextProblem(context);
  if (problem) throw new TypeError(`${runner}: ${problem}`);
}

const JUDGED = globalKey('judged');

/** A request about the activity's span, whose results will go under that span and to its run's tenant. */
export function evalRequest(activity: Activity | undefined, request: EvalRequest): EvalRequest {
  if (!activity) return request;
  const { traceId, spanId } = activity.span.spanContext();
  return Object.defineProperty({ ...request, traceId, spanId }, JUDGED, { value: activity });
}

/** Requests about those of the agents that succeeded and have a judge. */
export function requestsOf(
  answers: readonly { span: Activity | undefined; input: string; output: string }[],
  { isJudged }: RunnerContext,
): EvalRequest[] {
  return answers.flatMap(({ span, input, output }) => {
    const nodeKey = span?.status === 'succeeded' ? span.agentName : undefined;
    return nodeKey !== undefined && (isJudged?.(nodeKey) ?? true) ? evalRequest(span, { nodeKey, input, output }) : [];
  });
}

export function judgedActivity(request: EvalRequest): Activity | undefined {
  return (request as unknown as Record<symbol, Activity | undefined>)[JUDGED];
}
