import { AsyncResource } from 'node:async_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import * as z from 'zod/mini';
import { checkOptions, Rule } from '../core/options.js';
import { livePolicies, type Policy } from '../tracer/context/policy.js';
import { within } from '../tracer/recorder/recorder.js';
import { ADAPTER_OPTIONS, type AdapterOptions, Source } from '../tracer/recorder/source.js';
import { guarded } from '../tracer/runtime/problems.js';
import type { Case } from './cases.js';
import { EVALS_FRAMEWORK, endEvaluation, placeUnder, startEvaluation } from './evaluation-span.js';
import { askJudge, type Judge, type JudgeResult, namedError, resultOf } from './judge.js';
import { type EvalRequest, evalRequest, judgedActivity } from './runner.js';

// Each waiting request holds its text, so judges that cannot keep up must not queue without end.
const MAX_WAITING = 10_000;

export interface JudgingOptions extends AdapterOptions {
  /** The judges of each node, by the node's name. */
  judges?: Record<string, Judge[]>;
  /** For one judge on one request, from when it starts. Default: 60 s. */
  judgeTimeoutMillis?: number;
  /** Across all runs of the graph. Default: 8. */
  maxConcurrentJudges?: number;
}

/** A graph's judges, and the queue that they work from. */
export class JudgeQueue {
  readonly #judges: ReadonlyMap<string, Judge[]>;
  readonly #timeoutMillis: number;
  readonly #limit: LimitFunction;
  readonly #source: Source;
  #waiting = 0;

  /** Throws if the options are malformed or name a node that is not among `nodeKeys`. */
  constructor(options: JudgingOptions, nodeKeys: string[] | undefined) {
    checkOptions('ManagedAgentGraph', options, {
      judges: [z.record(z.string(), z.array(z.unknown())), 'an object that maps node names to lists of judges'],
      judgeTimeoutMillis: [z.number().check(z.positive(), z.lt(2 ** 31)), 'above 0 and below 2^31'],
      maxConcurrentJudges: Rule.atLeastOne,
      ...ADAPTER_OPTIONS,
    });
    const { judges = {}, judgeTimeoutMillis = 60_000, maxConcurrentJudges = 8, tracerProvider } = options;
    for (const [nodeKey, list] of Object.entries(judges)) checkJudges(nodeKey, list, nodeKeys);
    this.#judges = new Map(
      Object.entries(judges)
        .filter(([, list]) => list.length > 0)
        .map(([node, list]) => [node, [...list]]),
    );
    this.#timeoutMillis = judgeTimeoutMillis;
    this.#limit = pLimit(Math.floor(maxConcurrentJudges));
    this.#source = new Source({ framework: EVALS_FRAMEWORK, tracerProvider });
  }

  readonly isJudged = (nodeKey: string): boolean => this.#judges.has(nodeKey);

  /** Judges a run's requests in the background. Never rejects. A case is not sampled, since it is to be paired. */
  judge(requests: readonly EvalRequest[], testCase?: Case<unknown>): Promise<JudgeResult[]> {
    // No judge's code runs before the caller has its answer.
    let callerServed: Promise<void> | undefined;
    const results: Promise<JudgeResult>[] = [];
    for (const request of requests) {
      for (const judge of this.#judges.get(request.nodeKey) ?? []) {
        if ((testCase ? 0 : Math.random()) >= (judge.samplingRate ?? 1)) continue;
        callerServed ??= nextTurn();
        results.push(this.#schedule(judge, withExpected(request, testCase?.expected), callerServed));
      }
    }
    return Promise.all(results);
  }

  /** Each job is evaluated exactly once: in its turn, or at once if it is refused or stopped. */
  #schedule(judge: Judge, request: EvalRequest, callerServed: Promise<void>): Promise<JudgeResult> {
    const controller = new AbortController();
    let settle: (result: Promise<JudgeResult>) => void;
    const result = new Promise<JudgeResult>((resolve) => {
      settle = resolve;
    });
    let evaluation: Promise<JudgeResult> | undefined;
    // Bound, so that a stop from elsewhere still records it for this run's tenant.
    const start = AsyncResource.bind((refusal?: Error): Promise<JudgeResult> => {
      evaluation ??= this.#evaluate(judge, request, controller, refusal);
      settle(evaluation);
      return evaluation;
    });
    void callerServed.then(() => this.#enqueue(request, start));
    return tracked(result, judgedActivity(request)?.run.policy, () => {
      const stopped = namedError('ShutDown', 'The processor shut down before the judge had answered');
      controller.abort(stopped);
      void start(stopped);
    });
  }

  #enqueue({ output }: EvalRequest, start: (refusal?: Error) => Promise<JudgeResult>): Promise<JudgeResult> {
    if (typeof output !== 'string' || output.trim() === '') {
      return start(namedError('BlankOutput', 'The output is blank, so it was not judged'));
    }
    if (this.#waiting >= MAX_WAITING)
      return start(namedError('QueueFull', `${MAX_WAITING} evaluations were waiting already`));
    this.#waiting++;
    return this.#limit(() => {
      this.#waiting--;
      return start();
    });
  }

  async #evaluate(
    judge: Judge,
    request: EvalRequest,
    controller: AbortController,
    refusal?: Error,
  ): Promise<JudgeResult> {
    const keys = { judgeKey: judge.key, nodeKey: request.nodeKey };
    const span = guarded('An evaluation', () =>
      startEvaluation(judgedActivity(request) ?? this.#source, keys, placeUnder(request)),
    );
    const ask = (): ReturnType<typeof askJudge> => askJudge(judge, request, this.#timeoutMillis, controller);
    const answer = refusal ? { error: refusal } : await (span ? within(span, ask) : ask());
    guarded('An evaluation', () => span && endEvaluation(span, answer));
    return resultOf(judge.key, request.nodeKey, answer);
  }
}

function withExpected(request: EvalRequest, expected: unknown): EvalRequest {
  return expected === undefined ? request : evalRequest(judgedActivity(request), { ...request, expected });
}

/** Makes every processor's `flush` wait for the result. Only the judged run's own may stop it, if that is known. */
function tracked(result: Promise<JudgeResult>, own: Policy | undefined, stop: () => void): Promise<JudgeResult> {
  for (const policy of livePolicies) policy.evaluations.add(result, !own || own === policy ? stop : undefined);
  return result;
}

function checkJudges(nodeKey: string, judges: Judge[], nodeKeys: string[] | undefined): void {
  const where = `judges[${JSON.stringify(nodeKey)}]`;
  if (nodeKeys && !nodeKeys.includes(nodeKey)) {
    throw new TypeError(`${where}: the graph has no such node; its nodes are ${nodeKeys.join(', ')}`);
  }
  for (const judge of judges) {
    if (typeof judge?.key !== 'string' || judge.key === '' || typeof judge.evaluate !== 'function') {
      throw new TypeError(`${where}: a judge needs a key and an evaluate function`);
    }
    const { samplingRate = 1 } = judge;
    if (typeof samplingRate !== 'number' || !(samplingRate >= 0 && samplingRate <= 1)) {
      throw new TypeError(`${where}: the samplingRate of ${judge.key} must be from 0 to 1`);
    }
  }
}
