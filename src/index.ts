export type { RunStatus } from './events/attributes.js';
export type { AgentEvent, CustomEvent, CustomEvents, Layer } from './events/event.js';
export { hashContext } from './events/hash.js';
export type { Json, JsonObject } from './events/json.js';
export { type EventsFromOtlpOptions, eventsFromOtlp, type InvalidSpan } from './events/otlp-json.js';
export type { ProblemKind, SpanledgerError } from './events/problem.js';
export type { EventType, Payload } from './events/schemas.js';
export { OtlpExporter, type OtlpExporterOptions } from './export/otlp-exporter.js';
export type { ModelRates, Prices } from './pricing/price-book.js';
export type { Usage } from './pricing/rates.js';
export { AgentEventProcessor, type FlushResult, type ProcessorStats } from './processor/agent-event-processor.js';
export type { AgentEventProcessorOptions } from './processor/options.js';
export type { Redact } from './record/content.js';
export { agentContextManager } from './record/context-manager.js';
export type { Handoff } from './record/handoff.js';
export {
  type AgentCall,
  type AgentHandle,
  createRecorder,
  type ModelCall,
  type Recorder,
  type ToolCall,
} from './record/recorder.js';
export { keepAgentRuns } from './record/sampler.js';
export { withOrg } from './record/tenant.js';
