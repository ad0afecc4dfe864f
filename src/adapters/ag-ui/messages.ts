import type { Message as AgUiMessage } from '@ag-ui/client';
import { type Message, toMessages } from '../../core/genai/messages.js';

export function convertMessages(messages: readonly AgUiMessage[]): Message[] {
  const spoken = messages.filter(({ role }) => role !== 'activity');
  return toMessages(spoken.map(withoutMetadata), 'user');
}

/** What a server passes through from its framework can hold its keys and headers. */
export function withoutMetadata({ metadata: _metadata, ...message }: AgUiMessage): object {
  return message;
}
