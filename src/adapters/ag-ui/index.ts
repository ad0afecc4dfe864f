export type { AttachOptions } from './attachment.js';
export { type AgUiRaw, type AgUiRunOptions, agUiRunner } from './runner.js';
export { AgentRuntime, type AgentRuntimeOptions } from './runtime.js';
export { StateBus, type StateObserver } from './state/state-bus.js';
export type { RunTraceIds } from './thread.js';
export type { ThreadKey } from './thread-key.js';
