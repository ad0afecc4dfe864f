import pLimit from 'p-limit';
import { LABEL_PREFIX } from '../core/events/attributes.js';
import { checkOptions, Rule } from '../core/options.js';
import { currentLabels } from '../tracer/context/ambient.js';
import { labelProblem, withLabels } from '../tracer/context/labels.js';
import { AgentSpan } from '../tracer/recorder/agent-span.js';
import { Source } from '../tracer/recorder/source.js';
import { callSafely } from '../tracer/runtime/call-safely.js';
import { guarded, reportToAll } from '../tracer/runtime/problems.js';
import { CaseMeter } from './case-meter.js';
import { type Case, checkCases } from './cases.js';
import { EVALS_FRAMEWORK } from './evaluation-span.js';
import { type CaseResult, type ExperimentSummary, summarise } from './experiment-summary.js';
import type { ManagedAgentGraph } from './managed-agent-graph.js';

export interface ExperimentOptions<Input, Options> {
  /** It becomes the label `experiment`. */
  name: string;
  /** How many cases are run or judged at once. Default: 4. */
  concurrency?: number;
  /** Gives the framework's options for one case, such as a thread id or a signal. */
  runOptions?: (testCase: Case<Input>) => Options;
  /** Called when a case has been run and judged. */
  onProgress?: (progress: { done: number; total: number; result: CaseResult }) => unknown;
}

export interface ExperimentResult {
  name: string;
  /** In the order given. */
  cases: CaseResult[];
  summary: ExperimentSummary;
}

/** Runs and judges every case. It rejects only for bad arguments: a case that fails is a result. */
export async function runExperiment<Input, Options, Raw>(
  graph: ManagedAgentGraph<Input, Options, Raw>,
  cases: readonly Case<NoInfer<Input>>[],
  options: ExperimentOptions<NoInfer<Input>, NoInfer<Options>>,
): Promise<ExperimentResult> {
  if (typeof graph?.runCase !== 'function') throw new TypeError('runExperiment needs a ManagedAgentGraph');
  const rules = { name: Rule.name, concurrency: Rule.atLeastOne, runOptions: Rule.function, onProgress: Rule.function };
  checkOptions('runExperiment', options, rules, ['name']);
  const { name, concurrency = 4, onProgress } = options;
  checkLabels(name);
  checkCases(cases);

  const limit = pLimit(Math.floor(concurrency));
  let done = 0;
  async function runOne(testCase: Case<Input>): Promise<CaseResult> {
    const meter = new CaseMeter();
    const result = await withLabels({ experiment: name, case: testCase.id }, () =>
      meter.measure(() => runCase(graph, testCase, options, meter)),
    );
    const progress = { done: ++done, total: cases.length, result };
    callSafely(
      () => onProgress?.(progress),
      (error) => reportToAll('observer_failed', 'onProgress threw', error),
    );
    return result;
  }
  const results = await Promise.all(cases.map((testCase) => limit(runOne, testCase)));
  return { name, cases: results, summary: summarise(results) };
}

function checkLabels(name: string): void {
  const problem = labelProblem('experiment', name);
  if (problem) throw new TypeError(`runExperiment: the name is a label, and ${problem}`);
  const labels = withLabels({ experiment: name, case: 'any' }, currentLabels)?.attributes;
  if (!labels?.[`${LABEL_PREFIX}experiment`] || !labels[`${LABEL_PREFIX}case`]) {
    throw new TypeError('runExperiment: too many labels are set to add experiment and case');
  }
}

async function runCase<Input, Options>(
  graph: ManagedAgentGraph<Input, Options, unknown>,
  testCase: Case<Input>,
  { name, runOptions }: ExperimentOptions<Input, Options>,
  meter: CaseMeter,
): Promise<CaseResult> {
  const start = performance.now();
  let outcome: Pick<CaseResult, 'status' | 'output' | 'error' | 'scores' | 'latencyMillis'>;
  try {
    meter.signal.throwIfAborted();
    const { status, output, evaluations } = await graph.runCase(testCase, runOptions?.(testCase));
    outcome = { status, output, latencyMillis: performance.now() - start, scores: await evaluations };
  } catch (error) {
    outcome = { status: 'failed', output: '', error, latencyMillis: performance.now() - start, scores: [] };
  }
  // A case that failed outside its run would otherwise be absent from `compare`, and flatter its side.
  const { status, error } = outcome;
  if (status !== 'succeeded' && !meter.recordedFailure) {
    const source = new Source({ framework: EVALS_FRAMEWORK, tracerProvider: graph.tracerProvider });
    guarded('A case', () => new AgentSpan(source, { name, workflow: true }).end({ status, error }));
  }
  const costs = { costUsd: meter.spentBy('agents'), judgeCostUsd: meter.spentBy('judges') };
  return { id: String(testCase.id), ...outcome, ...costs };
}
