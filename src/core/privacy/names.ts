import { GenAi, UNAVAILABLE } from '../events/attributes.js';
import type { SpanView } from '../otlp/span-view.js';
import type { ContentCapture } from './content.js';

// Anything longer or with spaces is prose, which may quote a prompt.
const IDENTIFIER = /^[a-z_$][\w.$/:-]{0,79}$/i;

/** The attributes that a span is named after. */
const SUBJECTS = [
  GenAi.toolName,
  GenAi.requestModel,
  GenAi.responseModel,
  GenAi.agentName,
  GenAi.agentId,
  'gen_ai.workflow.name',
  'gen_ai.data_source.id',
  'ai.telemetry.functionId',
  'http.route',
];

function isIdentifier(name: unknown): name is string {
  return typeof name === 'string' && IDENTIFIER.test(name);
}

/** For a tool's span that names its tool nowhere else. */
export function toolNameIn(spanName: string): string {
  const name = spanName.replace(/^execute_tool /, '');
  return isIdentifier(name) ? name : UNAVAILABLE;
}

export function allowedEventName(name: string, content: ContentCapture | undefined): string {
  return isIdentifier(name) ? name : (content?.text('event_name', name) ?? 'event');
}

/** Another library's span keeps a name such as `chat gpt-4o`. Any other is content, and that form stands in for it. */
export function allowedSpanName({ name, attributes }: SpanView, content: ContentCapture | undefined): string {
  const space = name.indexOf(' ');
  const verb = space < 0 ? name : name.slice(0, space);
  const subject = name.slice(space + 1);
  if (isIdentifier(verb) && (space < 0 || SUBJECTS.some((key) => attributes[key] === subject))) return name;
  const operation = attributes[GenAi.operation];
  const known = SUBJECTS.map((key) => attributes[key]).find((value) => typeof value === 'string');
  const standIn = `${isIdentifier(operation) ? operation : 'span'}${known ? ` ${known}` : ''}`;
  return content?.text('span_name', name) ?? standIn;
}
