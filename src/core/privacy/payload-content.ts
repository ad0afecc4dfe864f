import { SAMPLING_SETTINGS } from '../events/attributes.js';
import type { CustomEvents } from '../events/event.js';
import { isObject, type Json, type JsonObject } from '../json/json.js';
import type { ContentCapture } from './content.js';
import { removeStrippedFields } from './schemas.js';
import { withoutSecrets, withoutUrlSecrets } from './secrets.js';

/**
 * Where content sits in an object of a payload: in the named fields, or in all `except` the named labels. `settings`
 * lose their credentials with content on too, and `urls` are not content but can hold a key.
 */
type Rule = { at: string[] } & ({ fields: string[] } | OtherFields | { urls: string[] });

interface OtherFields {
  except: string[] | 'numbers';
  settings?: boolean;
}

const INSTRUCTIONS = ['instructions', 'handoff_description'];
const AGENT_LABELS = ['framework', 'agent_id', 'agent_alias_id', 'enable_trace', 'model', 'tools', 'handoffs'];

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
  ['agent.code', [{ at: ['code'], urls: ['repo'] }]],
  [
    'environment.config',
    [
      { at: ['environment', 'attributes'], fields: INSTRUCTIONS },
      { at: ['environment', 'attributes'], except: [...AGENT_LABELS, ...INSTRUCTIONS], settings: true },
    ],
  ],
  ['environment.metrics', [{ at: ['metrics', 'additional_metrics'], except: 'numbers' }]],
  ['tool.logic', [{ at: ['logic'], fields: ['description', 'rules'] }]],
  [
    'tool.environment',
    [
      { at: ['environment'], urls: ['api'] },
      { at: ['environment', 'config'], except: [], settings: true },
    ],
  ],
  [
    'tool.call',
    [
      { at: [], fields: ['output', 'error'] },
      { at: ['input'], except: ['framework', 'tool_type'] },
    ],
  ],
  [
    'policy.violation',
    [
      { at: ['violation'], fields: ['root_cause', 'remediation'] },
      { at: ['violation', 'details'], except: ['framework', 'guardrail_name', 'triggered'] },
    ],
  ],
  ['evaluation.result', [{ at: ['evaluation'], fields: ['reasoning', 'error'] }]],
]);

// What is left of a withheld field whose presence matters.
const WITHHELD: JsonObject = {
  message: '',
  error: 'Error',
  description: '',
  rules: [],
  root_cause: '',
  remediation: '',
};
const PARAMETERS = new Set(['framework', ...SAMPLING_SETTINGS.map(({ name }) => name)]);

/** Applies the content policy, in place, to a payload that was given whole. */
export function applyContentPolicy(
  type: string,
  payload: Json,
  content: ContentCapture | undefined,
  customEvents: CustomEvents | undefined,
): void {
  const schema = customEvents && Object.hasOwn(customEvents, type) ? customEvents[type] : undefined;
  if (schema) removeStrippedFields(payload, schema);
  for (const rule of RULES.get(type) ?? []) {
    const holder = objectAt(payload, rule.at);
    if ('except' in rule) filterOtherFields(holder, rule, content);
    else if ('urls' in rule) for (const field of rule.urls) filterUrl(holder, field);
    else for (const field of rule.fields) if (field in holder) filterField(holder, field, content);
  }
  if (type !== 'model.invoke') return;
  const parameters = objectAt(payload, ['model', 'parameters']);
  for (const name of Object.keys(parameters))
    if (!PARAMETERS.has(name) || !isLabel(parameters[name])) delete parameters[name];
}

function filterUrl(holder: JsonObject, field: string): void {
  const url = holder[field];
  if (typeof url === 'string') holder[field] = withoutUrlSecrets(url);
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
  { at, except, settings }: Rule & OtherFields,
  content: ContentCapture | undefined,
): void {
  const others = Object.entries(holder).filter(([field, value]) =>
    except === 'numbers' ? typeof value !== 'number' : !except.includes(field) || !isLabel(value),
  );
  for (const [field] of others) delete holder[field];
  if (!content || others.length === 0) return;
  const fields = Object.fromEntries(others);
  const text = content.json(at.at(-1) as string, settings ? withoutSecrets(fields) : fields);
  if (text !== undefined) Object.assign(holder, inShapeOf({}, JSON.parse(text)));
}

/** An object under a label's name, such as a whole client as `model`, can hold anything. */
function isLabel(value: Json | undefined): boolean {
  return [value].flat().every((item) => typeof item !== 'object' || item === null);
}

function objectAt(payload: Json, path: string[]): JsonObject {
  const found = path.reduce<unknown>((holder, key) => (isObject(holder) ? holder[key] : undefined), payload);
  return isObject(found) ? (found as JsonObject) : {};
}

/** A redactor may answer with any JSON, which must not make a valid event invalid. */
function inShapeOf(original: Json | undefined, value: Json): Json {
  if (typeof original === 'string') return typeof value === 'string' ? value : JSON.stringify(value);
  if (Array.isArray(original)) {
    const items = Array.isArray(value) ? value : [value];
    return original.every((item) => typeof item === 'string') ? items.map((item) => inShapeOf('', item)) : items;
  }
  return isObject(original) && !isObject(value) ? { result: value } : value;
}
