import type { HrTime } from '@opentelemetry/api';
import { GenAi, type Kind, Spanledger } from './attributes.js';

export type SpanAttributes = Record<string, unknown>;

/** What the decoder needs of a span, whether it has just ended or was read from OTLP. */
export interface SpanRecord {
  readonly traceId: string;
  readonly spanId: string;
  readonly parentSpanId?: string;
  readonly name: string;
  readonly startTime: HrTime;
  readonly endTime: HrTime;
  readonly attributes: SpanAttributes;
  readonly status: { code: number; message?: string };
}

const KIND_BY_OPERATION: ReadonlyMap<unknown, Kind> = new Map([
  ['chat', 'model'],
  ['generate_content', 'model'],
  ['text_completion', 'model'],
  ['embeddings', 'model'],
  ['execute_tool', 'tool'],
  ['retrieval', 'tool'],
  ['invoke_agent', 'agent'],
  ['invoke_workflow', 'agent'],
]);

/** Undefined for a span that has nothing to do with agents. */
export function kindOf(attributes: SpanAttributes): Kind | undefined {
  return (attributes[Spanledger.kind] as Kind | undefined) ?? KIND_BY_OPERATION.get(attributes[GenAi.operation]);
}

export function nanosText([seconds, nanos]: HrTime): string {
  return seconds === 0 ? String(nanos) : `${seconds}${String(nanos).padStart(9, '0')}`;
}

export function durationNanos({ startTime, endTime }: SpanRecord): number {
  return (endTime[0] - startTime[0]) * 1e9 + (endTime[1] - startTime[1]);
}
