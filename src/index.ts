export type { RunStatus } from './core/events/attributes.js';
export type { AgentEvent, CustomEvent, CustomEvents, Layer } from './core/events/event.js';
export type { EventType, Payload } from './core/events/schemas.js';
export type { Usage } from './core/genai/usage.js';
export type { Json, JsonObject } from './core/json/json.js';
export type { InvalidSpan } from './core/otlp/read-json.js';
export type { ModelRates, Prices } from './core/pricing/custom-prices.js';
export type { Redact } from './core/privacy/content.js';
export type { ProblemKind, SpanledgerError } from './core/problem.js';
export type { BudgetLimits } from './tracer/budgets/budget.js';
export { BudgetExceededError } from './tracer/budgets/error.js';
export { withBudget } from './tracer/budgets/with-budget.js';
export { agentContextManager } from './tracer/context/context-manager.js';
export { type Labels, withLabels } from './tracer/context/labels.js';
export { keepAgentRuns } from './tracer/context/sampler.js';
export { withOrg } from './tracer/context/tenant.js';
export { type EventsFromOtlpOptions, eventsFromOtlp } from './tracer/events-from-otlp.js';
export { OtlpExporter, type OtlpExporterOptions } from './tracer/export/otlp-exporter.js';
export {
  AgentEventProcessor,
  type FlushResult,
  type ProcessorStats,
} from './tracer/processor/agent-event-processor.js';
export type { AgentEventProcessorOptions } from './tracer/processor/options.js';
export { sdkOptions } from './tracer/processor/sdk-options.js';
export type { Handoff } from './tracer/recorder/handoff.js';
export { hashContext } from './tracer/recorder/hash-context.js';
export {
  type AgentCall,
  type AgentHandle,
  createRecorder,
  type ModelCall,
  type Recorder,
  type ToolCall,
} from './tracer/recorder/recorder.js';
