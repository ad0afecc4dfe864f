import { GenAi } from '../../../core/events/attributes.js';
import type { AgentEvent } from '../../../core/events/event.js';
import { contentOf } from '../../../core/events/readers.js';
import type { Json, JsonObject } from '../../../core/json/json.js';
import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { textOf } from '../../files/text-of.js';
import type { Run } from '../../store/run.js';
import { isJudge } from '../../store/spend.js';
import { depthFirst } from '../runs/tree.js';
import type { Turn } from '../shapes.js';
import { eventsOf, startOf, timeOf } from '../span-events.js';
import { messagesOf } from './messages.js';
import type { ToolTurn } from './tool-calls.js';
import { type Telling, Transcript } from './transcript.js';

/** One thing that happened, and how to tell of it. */
interface Moment {
  at: number;
  tell(transcript: Transcript, telling: Telling): void;
}

const INPUT_ROLES: Record<string, string> = { system: 'system' };

/** A run as a person would tell it. A transcript that has heard earlier runs leaves out what they said. */
export function turnsOf(run: Run, spans: OtlpSpan[], transcript = new Transcript()): Turn[] {
  const byId = new Map(spans.map((span) => [span.spanId, span]));
  const moments = depthFirst(run).flatMap((branch) => {
    const { outline } = branch;
    const span = byId.get(outline.spanId);
    if (!span || outline.embeds || (isJudge(outline) && !outline.score)) return [];
    return eventsOf(span).flatMap((event) =>
      momentsOf(event, span).map(({ at, tell }) => {
        const place = { spanId: span.spanId, at, agent: event.agent_name };
        // Spans that end in the same instant do so from the inside out.
        return {
          at,
          tell,
          telling: { branch, place },
          rank: event.event_type === 'agent.output' ? -branch.depth : -Infinity,
        };
      }),
    );
  });
  transcript.startRun();
  moments.sort((a, b) => a.at - b.at || a.rank - b.rank || 0);
  for (const { tell, telling } of moments) tell(transcript, telling);
  if (run.status === 'paused') transcript.tools.pause();
  return transcript.turns;
}

function momentsOf(event: AgentEvent, span: OtlpSpan): Moment[] {
  const { event_type: type, payload, metadata } = event;
  const atStart = (tell: Moment['tell']): Moment => ({ at: startOf(span), tell });
  const atEnd = (tell: Moment['tell']): Moment => ({ at: Math.max(startOf(span), timeOf(event)), tell });
  switch (type) {
    case 'agent.input': {
      const { role, message, metadata: about } = payload.content;
      const messages = messagesOf(about?.raw_input ?? (message || undefined), INPUT_ROLES[role] ?? 'user');
      return [atStart((transcript, telling) => transcript.input(messages, telling))];
    }
    case 'agent.output': {
      const { message, metadata: about } = payload.content;
      const messages = messagesOf(about?.raw_output ?? (message || undefined), 'assistant');
      return [
        atEnd((transcript, telling) => transcript.output(messages, telling)),
        atEnd((transcript, telling) => transcript.error(textOf(about?.error), telling)),
      ];
    }
    case 'model.invoke': {
      const input = [...instructionsOf(span), ...messagesOf(payload.input_messages, 'user')];
      const output = messagesOf(payload.output_message, 'assistant');
      return [
        atStart((transcript, telling) => transcript.input(input, telling)),
        atEnd((transcript, telling) => transcript.reply(output, telling, payload.model.name)),
        atEnd((transcript, telling) => transcript.error(textOf(metadata?.error), telling)),
      ];
    }
    case 'tool.call':
      // At its start, since an agent that is used as a tool answers before the call ends.
      return [atStart((transcript, telling) => tellToolCall(event, transcript, telling))];
    case 'agent.handoff': {
      const { from_agent: from, to_agent: to, handoff_context_hash: hash } = payload;
      return [
        atStart(({ turns, tools }, { place }) => {
          const asked = turns.lastIndexOf(tools.handedOff(from) as Turn);
          if (asked >= 0) turns.splice(asked, 1);
          turns.push({ ...place, type: 'handoff', from, to, hash, reason: metadata?.reason });
        }),
      ];
    }
    case 'policy.violation': {
      const { root_cause: cause, remediation, details } = payload.violation;
      const body = { cause, remediation, policies: details.policy_types, output: details.output };
      return [atEnd(({ turns }, { place }) => turns.push({ ...place, type: 'violation', ...body }))];
    }
    case 'evaluation.result': {
      const { name: judge, node_key: node, score, reasoning, error } = payload.evaluation;
      const body = { judge, node, score, text: error ?? reasoning };
      return [atEnd(({ turns }, { place }) => turns.push({ ...place, type: 'score', ...body }))];
    }
    default:
      return [];
  }
}

/** Other libraries keep the system prompt apart from the messages. */
function instructionsOf({ attributes }: OtlpSpan) {
  const parts = contentOf(attributes, GenAi.systemInstructions);
  return messagesOf(Array.isArray(parts) ? { role: 'system', parts } : parts, 'system');
}

function tellToolCall(
  { payload, metadata }: AgentEvent<'tool.call'>,
  { turns, tools }: Transcript,
  { place }: Telling,
) {
  const turn: ToolTurn = {
    ...place,
    type: 'tool',
    name: payload.tool.name,
    input: unwrap(payload.input, 'arguments', ['framework', 'tool_type']),
    output: payload.output && unwrap(payload.output, 'result'),
    error: payload.error,
    duration: payload.latency_ms,
    status: textOf(metadata?.run_status),
  };
  if (!tools.ran(turn, textOf(metadata?.tool_call_id))) turns.push(turn);
}

/** A span's arguments and result are wrapped for the event. An emitted event has a shape of its own, and stays whole. */
function unwrap(wrapper: JsonObject, field: string, others: string[] = []): Json | undefined {
  return Object.keys(wrapper).every((key) => key === field || others.includes(key)) ? wrapper[field] : wrapper;
}
