export type { Case } from './cases.js';
export { type EvaluationTarget, recordEvaluation } from './evaluation-span.js';
export { type ExperimentOptions, type ExperimentResult, runExperiment } from './experiment.js';
export type { CaseResult, ExperimentSummary } from './experiment-summary.js';
export type { Judge, JudgeResult, Verdict } from './judge.js';
export type { JudgingOptions } from './judge-queue.js';
export { type ChatClient, type LlmJudgeOptions, llmJudge } from './llm-judge.js';
export { ManagedAgentGraph, type ManagedResult } from './managed-agent-graph.js';
export type { EvalRequest, GraphRunner, RunnerContext, RunnerResult } from './runner.js';
