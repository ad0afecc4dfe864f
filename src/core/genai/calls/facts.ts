import { type HrTime, SpanStatusCode } from '@opentelemetry/api';
import { GenAi, type Kind, SERVER_ADDRESS, Spanledger } from '../../events/attributes.js';
import { eventTypesOf } from '../../events/decode.js';
import { contentOf } from '../../events/readers.js';
import { kindOf, type SpanAttributes, type SpanRecord } from '../../events/span-record.js';
import { isObject } from '../../json/json.js';
import { hasUsage } from '../billing.js';
import { kindOfOperation } from '../libraries/recognise.js';
import { nameOf } from '../libraries/spellings.js';
import { billDetails, isIncomplete } from './bill.js';

/** Who made a span: our recorder or another library. Once our processor has finished it, that no longer matters. */
export type Origin = 'recorder' | 'library' | 'finished';

/** What the spans below a span can know of it while it is open. */
export interface Outline {
  spanId: string;
  kind?: Kind;
  /** The framework or library that made it. */
  layer?: string;
  orgId?: string;
  agentName?: string;
  conversationId?: string;
  purpose?: string;
  toolName?: string;
}

/** All that counting needs of a span, as flat JSON. */
export interface SpanFacts extends Outline {
  traceId: string;
  parentId?: string;
  origin: Origin;
  startMillis: number;
  endMillis: number;
  /** When the recorder ended it, which for a backdated span is after its end. Only the processor knows. */
  toldAtMillis?: number;
  failed?: boolean;
  /** The process that numbered the call. */
  writer?: string;
  model?: string;
  servedModel?: string;
  responseId?: string;
  /** Whether its operation says that it is a model call. Otherwise only its model and usage suggest so. */
  saysModel?: boolean;
  embeds?: boolean;
  knowsHost?: boolean;
  hasUsage?: boolean;
  input?: number;
  output?: number;
  /** The part of the input that was read from a cache or written to one. */
  cached?: number;
  /** How many further billable facts it has. */
  details?: number;
  incomplete?: boolean;
  /** The span whose usage this one brings late. */
  completes?: string;
  /** The span whose calls this one's usage sums up. */
  totalOf?: string;
  /** For a call that the application told of through `emit`. */
  emitted?: 'model.invoke' | 'cost.record';
  emittedTokens?: number;
}

/** Whether our processor has had its last word on the span. */
export function isFinished(attributes: SpanAttributes): boolean {
  return attributes[Spanledger.eventTypes] !== undefined && attributes[Spanledger.standby] === undefined;
}

/** The span must have our spellings by now. */
export function factsOf(span: SpanRecord, origin: Origin): SpanFacts {
  const { attributes } = span;
  const kind = kindOf(attributes);
  const facts: SpanFacts = {
    traceId: span.traceId,
    spanId: span.spanId,
    parentId: nameOf(attributes[Spanledger.enclosingSpanId]) ?? span.parentSpanId,
    origin,
    startMillis: millisOf(span.startTime),
    endMillis: millisOf(span.endTime),
    kind,
    layer: nameOf(attributes[Spanledger.framework]),
    orgId: nameOf(attributes[Spanledger.orgId]),
    agentName: nameOf(attributes[GenAi.agentName]),
    conversationId: nameOf(attributes[GenAi.conversationId]),
    purpose: nameOf(attributes[Spanledger.purpose]),
    toolName: nameOf(attributes[GenAi.toolName]),
  };
  const isTotal = (kind === 'run' || kind === 'agent') && hasUsage(attributes);
  if (attributes[Spanledger.payload] !== undefined) addEmitted(facts, attributes);
  else if (kind === 'model' || isTotal) addCall(facts, span, isTotal);
  return facts;
}

/** Whether the span tells of a model call, or sums some up. */
export function tellsOfCall(facts: SpanFacts): boolean {
  return facts.saysModel !== undefined;
}

export function hasCounts(facts: SpanFacts): boolean {
  return facts.hasUsage === true;
}

function addCall(facts: SpanFacts, { attributes, spanId, status }: SpanRecord, isTotal: boolean): void {
  facts.failed = status.code === SpanStatusCode.ERROR || attributes[Spanledger.runStatus] !== undefined;
  facts.writer = nameOf(attributes[Spanledger.callWriter]);
  facts.model = nameOf(attributes[GenAi.requestModel]);
  facts.servedModel = nameOf(attributes[GenAi.responseModel]);
  facts.responseId = nameOf(attributes[GenAi.responseId]);
  facts.saysModel = kindOfOperation(attributes[GenAi.operation]) === 'model';
  facts.embeds = attributes[GenAi.operation] === 'embeddings';
  facts.knowsHost = attributes[SERVER_ADDRESS] !== undefined;
  facts.hasUsage = hasUsage(attributes);
  facts.input = countOf(attributes[GenAi.inputTokens]);
  facts.output = countOf(attributes[GenAi.outputTokens]);
  facts.cached = (countOf(attributes[GenAi.cachedTokens]) ?? 0) + (countOf(attributes[GenAi.cacheWriteTokens]) ?? 0);
  facts.details = billDetails(attributes);
  facts.incomplete = isIncomplete(attributes);
  facts.completes = nameOf(attributes[Spanledger.duplicateOf]);
  facts.totalOf = isTotal ? spanId : nameOf(attributes[Spanledger.totalOf]);
}

function addEmitted(facts: SpanFacts, attributes: SpanAttributes): void {
  const type = eventTypesOf(attributes).find((name) => name === 'model.invoke' || name === 'cost.record');
  const payload = type && contentOf(attributes, Spanledger.payload);
  const counts = isObject(payload) && (type === 'cost.record' ? payload.cost : payload);
  if (!isObject(counts)) return;
  const [input, output] = [countOf(counts.prompt_tokens), countOf(counts.completion_tokens)];
  const total = countOf(counts.tokens ?? counts.total_tokens);
  facts.emitted = type;
  if ((total ?? input ?? output) !== undefined) facts.emittedTokens = total ?? (input ?? 0) + (output ?? 0);
}

function countOf(value: unknown): number | undefined {
  return Number.isFinite(value) ? (value as number) : undefined;
}

function millisOf([seconds, nanos]: HrTime): number {
  return seconds * 1000 + nanos / 1e6;
}
