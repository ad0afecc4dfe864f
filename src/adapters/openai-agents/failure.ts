import type { SpanError } from '@openai/agents';

export interface Failure {
  name: string;
  message: string;
}

// The SDK keeps only `String(error)`. The name is recorded with content off, so it must look like a class's.
const NAMED = /^([A-Z]\w*(?:Error|Exception|Triggered)|Error)(?:: |$)/;
// The OpenAI client's abort error has no name of its own, and a DOMException may arrive as its bare message.
const ABORTED = /^(Request was aborted\.|This operation was aborted)$/;

export function failureOf(error: SpanError | null): Failure | undefined {
  if (!error) return undefined;
  const text = typeof error.data?.error === 'string' ? error.data.error : String(error.message);
  const [prefix = '', name = 'Error'] = NAMED.exec(text) ?? [];
  // The SDK appends a guardrail's outputInfo to its message even when there is none.
  const message = text.slice(prefix.length).replace(/(?<=guardrail triggered): undefined$/, '') || error.message;
  return { name: ABORTED.test(message) ? 'AbortError' : name, message };
}
