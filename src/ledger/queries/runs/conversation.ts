import type { AgentEvent } from '../../../core/events/event.js';
import { messageText } from '../../../core/genai/message-text.js';
import { isObject, type Json } from '../../../core/json/json.js';
import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { textOf } from '../../files/text-of.js';
import type { Turn } from '../shapes.js';
import { timeOf } from '../span-events.js';
import { eventsInOrder } from './detail.js';

/** A run as a person would tell it. Frameworks repeat a message at each level; here it is said once. */
export function conversationOf(spans: OtlpSpan[]): Turn[] {
  const turns: Turn[] = [];
  const told = new Set<string>();
  let opened = false;

  for (const event of eventsInOrder(spans)) {
    const { event_type: type, payload, metadata } = event;
    if (metadata?.purpose === 'evaluation') continue;
    const base = { spanId: event.span_id, at: timeOf(event), agent: event.agent_name };
    const say = (role: string, text: string, more: { model?: string; earlier?: boolean } = {}): void => {
      if (text) turns.push({ ...base, type: 'message', role, text, ...more });
      told.add(text);
    };
    const open = (input: Json | undefined): void => {
      const messages = opened ? [] : messagesOf(input);
      opened ||= messages.length > 0;
      for (const [index, { role, text }] of messages.entries())
        say(role, text, { earlier: index < messages.length - 1 });
    };
    const fail = (error: unknown): void => {
      const text = textOf(error);
      if (!text || told.has(text)) return;
      turns.push({ ...base, type: 'error', text });
      told.add(text);
    };

    if (type === 'agent.input') open(payload.content.metadata?.raw_input ?? payload.content.message);
    else if (type === 'model.invoke') {
      open(payload.input_messages);
      const outputs = [payload.output_message ?? []].flat();
      for (const { text } of outputs.flatMap((output) =>
        messagesOf(isObject(output) && 'role' in output ? [output] : output),
      )) {
        say('assistant', text, { model: payload.model.name });
      }
      fail(metadata?.error);
    } else if (type === 'agent.output') {
      const { message, metadata: about } = payload.content;
      const text = messagesOf(about?.raw_output ?? message).at(-1)?.text ?? '';
      if (!told.has(text)) say('assistant', text);
      fail(about?.error);
    } else {
      const act = actOf(event, base);
      if (act) turns.push(act);
    }
  }
  return turns;
}

/** The words in an input or output: a list of messages, a state that holds one, or any other value. */
function messagesOf(value: Json | undefined): { role: string; text: string }[] {
  const list = isObject(value) && Array.isArray(value.messages) ? value.messages : value;
  const messages =
    Array.isArray(list) && list.every((item) => isObject(item) && 'role' in item)
      ? list.map((item) => ({ role: String((item as { role: Json }).role), text: messageText([item]) }))
      : [{ role: 'user', text: messageText(value) }];
  return messages.filter(({ role, text }) => text && role !== 'tool');
}

function actOf(event: AgentEvent, base: Pick<Turn, 'spanId' | 'at' | 'agent'>): Turn | undefined {
  const { event_type: type, payload, metadata } = event;
  switch (type) {
    case 'tool.call': {
      const { tool, input, output, error, latency_ms: duration } = payload;
      // An emitted event has its own shape of input and output.
      const args = 'tool_type' in input ? input.arguments : input;
      const result = output && 'result' in output ? output.result : output;
      return { ...base, type: 'tool', name: tool.name, input: args, output: result, error, duration };
    }
    case 'agent.handoff': {
      const { from_agent: from, to_agent: to, handoff_context_hash: hash } = payload;
      return { ...base, type: 'handoff', from, to, hash, reason: metadata?.reason };
    }
    case 'policy.violation': {
      const { root_cause: cause, remediation, details } = payload.violation;
      return { ...base, type: 'violation', cause, remediation, output: details.output };
    }
    case 'evaluation.result': {
      const { name, node_key, score, reasoning, error } = payload.evaluation;
      return { ...base, type: 'score', judge: name, node: node_key, score, text: error ?? reasoning };
    }
    default:
      return undefined;
  }
}
