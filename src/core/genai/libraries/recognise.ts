import { GenAi, type Kind, Spanledger } from '../../events/attributes.js';
import { kindOf, type SpanAttributes } from '../../events/span-record.js';
import { ADK, KIND_KEYS, OVERRIDING_KIND_KEY, operationOfKind } from './table.js';

/** What can be read of a span while it is open. */
export interface OpenSpan {
  readonly name: string;
  readonly attributes: SpanAttributes;
  readonly events?: readonly { name: string }[];
  readonly instrumentationScope?: { name: string };
}

/** Another library's span that has ended, in the processor or as it was read. */
export interface LibrarySpan extends OpenSpan {
  readonly status: { code: number };
  readonly droppedAttributesCount?: number;
  events?: readonly { name: string; attributes?: SpanAttributes }[];
}

// The conventions that put prompts on spans. Applications also label ordinary spans with a conversation or an agent.
const GEN_AI_KEY =
  /^(gen_ai\.(?!conversation\.id$|agent\.(id|name|version)$)|ai\.(operationId$|(model|prompt|response|usage|settings|telemetry|toolCall|stream|request|schema|values?|embeddings?)($|\.))|(llm|openinference|mastra|gcp\.vertex\.agent|traceloop\.(entity|span)|langsmith\.span|langfuse\.observation)\.|mlflow\.(span|chat)|(request|response)_data$|(langfuse\.trace\.)(in|out)put$|(in|out)put\.value$)/;
const MAX_REMEMBERED_KEYS = 2000;

/** Whether another library made this span about a model, tool or agent. Asked of every span in the process. */
export function isForeignGenAi(span: OpenSpan): boolean {
  for (const key in span.attributes) if (isGenAiKey(key)) return true;
  return span.instrumentationScope?.name === ADK || (span.events?.some(({ name }) => isGenAiKey(name)) ?? false);
}

/** Remembers a test's answer for each attribute key, since the same few keys come on every span. */
export function byKey(test: (key: string) => boolean): (key: string) => boolean {
  const verdicts = new Map<string, boolean>();
  return (key) => {
    let verdict = verdicts.get(key);
    if (verdict === undefined) {
      verdict = test(key);
      if (verdicts.size < MAX_REMEMBERED_KEYS && key.length < 100) verdicts.set(key, verdict);
    }
    return verdict;
  };
}

export const isGenAiKey = byKey((key) => GEN_AI_KEY.test(key));

/** The GenAI operation of a span whose library has words of its own for it. */
export function operationOf({ name, attributes, instrumentationScope }: OpenSpan): unknown {
  const overriding = attributes[OVERRIDING_KIND_KEY];
  const operation = typeof overriding === 'string' ? operationOfKind(overriding) : attributes[GenAi.operation];
  if (operation === 'invoke_graph' || operation === 'invoke_swarm') return 'invoke_workflow';
  if (operation !== undefined) return operation;
  const id = attributes['ai.operationId'];
  if (typeof id === 'string') return operationOfAiSdk(id);
  const isAdk = instrumentationScope?.name === ADK || attributes[`${ADK}.llm_request`] !== undefined;
  if (name === 'call_llm' && isAdk) return 'chat';
  // Pydantic AI before it took up the conventions' operations.
  if (name === 'agent run' && attributes.agent_name !== undefined) return 'invoke_agent';
  if (name === 'running tool' && attributes[GenAi.toolName] !== undefined) return 'execute_tool';
  const key = KIND_KEYS.find((candidate) => typeof attributes[candidate] === 'string');
  return key && operationOfKind(attributes[key] as string);
}

function operationOfAiSdk(id: string): string {
  if (id === 'ai.toolCall') return 'execute_tool';
  if (id.endsWith('.doEmbed')) return 'embeddings';
  if (!/^ai\.(generate|stream)(Text|Object)/.test(id)) return id;
  return /\.do(Generate|Stream)$/.test(id) ? 'chat' : 'invoke_agent';
}

/** The kind that a span says it is, in any library's words. */
export function statedKind(span: OpenSpan): Kind | undefined {
  const own = span.attributes[Spanledger.kind] as Kind | undefined;
  if (own) return own;
  // ADK adds a span that sums up parallel tool calls, each of which has its own.
  if (span.attributes[GenAi.toolName] === '(merged tools)') return 'step';
  const operation = operationOf(span);
  return operation === undefined ? undefined : kindOfOperation(operation);
}

export function kindOfOperation(operation: unknown): Kind {
  return kindOf({ [GenAi.operation]: operation }) ?? 'step';
}
