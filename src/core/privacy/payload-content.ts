import { SAMPLING_SETTINGS } from '../events/attributes.js';
import { isObject, type Json, type JsonObject } from '../json/json.js';
import type { ContentCapture } from './content.js';

/** Where content sits in an object of a payload: in the named fields, or in all `except` the named ones. */
type Rule = { at: string[]; fields: string[] } | { at: string[]; except: string[] };

const MESSAGE: Rule[] = [
  { at: ['content'], fields: ['message'] },
  {
    at: ['content', 'metadata'],
    except: [
      'framework',
      'agent_name',
      'agent_id',
      'session_id',
      'trace_id',
      'span_id',
      'run_id',
      'enable_trace',
      'timestamp_ns',
      'duration_ns',
      'run_status',
      'event_subtype',
    ],
  },
];

const RULES = new Map<string, Rule[]>([
  ['agent.input', MESSAGE],
  ['agent.output', MESSAGE],
  ['model.invoke', [{ at: [], fields: ['input_messages', 'output_message'] }]],
  ['environment.config', [{ at: ['environment', 'attributes'], fields: ['instructions', 'handoff_description'] }]],
  [
    'tool.call',
    [
      { at: [], fields: ['output', 'error'] },
      { at: ['input'], except: ['framework', 'tool_type'] },
    ],
  ],
  ['policy.violation', [{ at: ['violation', 'details'], except: ['framework', 'guardrail_name', 'triggered'] }]],
  ['evaluation.result', [{ at: ['evaluation'], fields: ['reasoning', 'error'] }]],
]);

// What is left of a withheld field whose presence matters.
const WITHHELD: JsonObject = { message: '', error: 'Error' };
const PARAMETERS = new Set(['framework', ...SAMPLING_SETTINGS.map(({ name }) => name)]);

/** Applies the content policy, in place, to a payload that was given whole. */
export function applyContentPolicy(type: string, payload: Json, content: ContentCapture | undefined): void {
  for (const rule of RULES.get(type) ?? []) {
    const holder = objectAt(payload, rule.at);
    if ('except' in rule) filterOtherFields(holder, rule, content);
    else for (const field of rule.fields) if (field in holder) filterField(holder, field, content);
  }
  if (type !== 'model.invoke') return;
  const parameters = objectAt(payload, ['model', 'parameters']);
  for (const name of Object.keys(parameters)) if (!PARAMETERS.has(name)) delete parameters[name];
}

function filterField(holder: JsonObject, field: string, content: ContentCapture | undefined): void {
  const text = content?.json(field, holder[field]);
  if (text !== undefined) holder[field] = inShapeOf(holder[field], JSON.parse(text));
  else if (field in WITHHELD) holder[field] = WITHHELD[field] as Json;
  else delete holder[field];
}

/** These go to `redact` as one object, so that it sees their names. */
function filterOtherFields(
  holder: JsonObject,
  { at, except }: { at: string[]; except: string[] },
  content: ContentCapture | undefined,
): void {
  const others = Object.entries(holder).filter(([field]) => !except.includes(field));
  for (const [field] of others) delete holder[field];
  const text = others.length > 0 ? content?.json(at.at(-1) as string, Object.fromEntries(others)) : undefined;
  if (text !== undefined) Object.assign(holder, inShapeOf({}, JSON.parse(text)));
}

function objectAt(payload: Json, path: string[]): JsonObject {
  const found = path.reduce<unknown>((holder, key) => (isObject(holder) ? holder[key] : undefined), payload);
  return isObject(found) ? (found as JsonObject) : {};
}

/** A redactor may answer with any JSON, which must not make a valid event invalid. */
function inShapeOf(original: Json | undefined, value: Json): Json {
  if (typeof original === 'string') return typeof value === 'string' ? value : JSON.stringify(value);
  if (Array.isArray(original)) return Array.isArray(value) ? value : [value];
  return isObject(original) && !isObject(value) ? { result: value } : value;
}
