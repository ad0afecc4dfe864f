import type { TracerProvider } from '@opentelemetry/api';
import { currentActivity } from '../tracer/recorder/activity.js';
import type { Case } from './cases.js';
import type { JudgeResult } from './judge.js';
import { JudgeQueue, type JudgingOptions } from './judge-queue.js';
import type { GraphRunner, RunnerContext, RunnerResult } from './runner.js';

export interface ManagedResult<Raw> extends RunnerResult<Raw> {
  /** Never rejects. */
  evaluations: Promise<JudgeResult[]>;
}

/** Runs a graph, and has its nodes judged in the background. */
export class ManagedAgentGraph<Input, Options, Raw> {
  readonly #runner: GraphRunner<Input, Options, Raw>;
  readonly #judges: JudgeQueue;
  readonly #context: RunnerContext;

  constructor(runner: GraphRunner<Input, Options, Raw>, options: JudgingOptions = {}) {
    if (typeof runner?.run !== 'function') {
      throw new TypeError(
        'ManagedAgentGraph needs a runner, such as openAIAgentsRunner(agent) or langGraphRunner(graph)',
      );
    }
    this.#runner = runner;
    this.#judges = new JudgeQueue(options, runner.nodeKeys());
    this.#context = { tracerProvider: options.tracerProvider, isJudged: this.#judges.isJudged };
  }

  get tracerProvider(): TracerProvider | undefined {
    return this.#context.tracerProvider;
  }

  /** Returns as soon as the graph does. Rejects only with the graph's own error. */
  run(input: Input, options?: Options): Promise<ManagedResult<Raw>> {
    return this.#run(input, options);
  }

  /** Like `run`, but the judges see the case's `expected`, and do not sample. */
  runCase(testCase: Case<Input>, options?: Options): Promise<ManagedResult<Raw>> {
    return this.#run(testCase.input, options, testCase);
  }

  async #run(input: Input, options?: Options, testCase?: Case<Input>): Promise<ManagedResult<Raw>> {
    // A judge that runs this graph would otherwise be judged in turn, without end.
    const inJudge = currentActivity()?.purpose === 'evaluation';
    const result = await this.#runner.run(
      input,
      options,
      inJudge ? { ...this.#context, isJudged: () => false } : this.#context,
    );
    return { ...result, evaluations: this.#judges.judge(inJudge ? [] : result.evalRequests, testCase) };
  }
}
