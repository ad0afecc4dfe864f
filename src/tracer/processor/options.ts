import { type CustomEvents, LAYERS, type Layer } from '../../core/events/event.js';
import { isBuiltIn } from '../../core/events/validate.js';
import { isObject } from '../../core/json/json.js';
import type { SpanExporter } from '../../core/otlp/span.js';
import type { Prices } from '../../core/pricing/price-book.js';
import type { Redact } from '../../core/privacy/content.js';
import type { SpanledgerError } from '../../core/problem.js';
import { isOrgId } from '../context/tenant.js';
import type { RunLimits } from '../recorder/open-runs.js';

export interface AgentEventProcessorOptions<Custom extends CustomEvents = CustomEvents> extends RunLimits {
  /** The tenant of work outside `withOrg`. Default: `SPANLEDGER_ORG_ID`. */
  orgId?: string;
  /** Takes the tenant from `withOrg` alone, and never falls back to a default. */
  multiTenant?: boolean;
  /** Switches off a layer's events, as in `{ L3: false }`. Default: all on. */
  layers?: Partial<Record<Layer, boolean>>;
  /** A zod schema for each event type of the application's own. */
  customEvents?: Custom;
  prices?: Prices;
  /** Whether prompts, answers, tool data and the like are recorded. Default: false. */
  captureContent?: boolean | ((orgId: string) => boolean);
  redact?: Redact;
  /** Default: `new OtlpExporter()`. */
  exporter?: SpanExporter | false;
  /** Default: `all`. */
  exportSpans?: 'all' | 'agent';
  /** Default: one process warning for each kind of problem. */
  onError?: (error: SpanledgerError) => void;
}

type Check = [accepts: (value: unknown) => boolean, expected: string];
const FUNCTION: Check = [(value) => typeof value === 'function', 'a function'];
const POSITIVE: Check = [(value) => typeof value === 'number' && value >= 1, 'a number of at least 1'];

const CHECKS: Record<keyof AgentEventProcessorOptions, Check> = {
  orgId: [(value) => typeof value === 'string', 'a string'],
  multiTenant: [(value) => typeof value === 'boolean', 'true or false'],
  layers: [
    (value) =>
      isObject(value) &&
      Object.entries(value).every(([layer, on]) => Object.hasOwn(LAYERS, layer) && typeof on === 'boolean'),
    `an object that maps any of ${Object.keys(LAYERS).join(', ')} to true or false`,
  ],
  customEvents: [
    (value) =>
      isObject(value) &&
      Object.entries(value).every(
        ([type, schema]) => !isBuiltIn(type) && typeof Object(schema).safeParse === 'function',
      ),
    'an object that maps event types, other than the built-in ones, to zod schemas',
  ],
  prices: [isObject, 'an object keyed by model id'],
  captureContent: [(value) => typeof value === 'boolean' || typeof value === 'function', 'true, false or a function'],
  redact: FUNCTION,
  exporter: [(value) => value === false || typeof Object(value).export === 'function', 'a SpanExporter or false'],
  exportSpans: [(value) => value === 'all' || value === 'agent', "'all' or 'agent'"],
  onError: FUNCTION,
  maxOpenRuns: POSITIVE,
  runIdleTimeoutMillis: POSITIVE,
};

/** Throws on a misspelt option too: a lost `redact` would leak. */
export function checkOptions(options: object): void {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(CHECKS, name)) {
      throw new TypeError(`AgentEventProcessor has no option ${name}; it takes ${Object.keys(CHECKS).join(', ')}`);
    }
    const [accepts, expected] = CHECKS[name as keyof typeof CHECKS];
    if (value !== undefined && !accepts(value)) throw new TypeError(`AgentEventProcessor: ${name} must be ${expected}`);
  }
}

export function defaultTenant({ orgId, multiTenant }: AgentEventProcessorOptions): string | undefined {
  if (multiTenant) return undefined;
  const tenant = orgId ?? process.env.SPANLEDGER_ORG_ID?.trim();
  if (isOrgId(tenant)) return tenant;
  throw new TypeError(
    'AgentEventProcessor needs a tenant: pass an orgId of 1 to 256 characters, set SPANLEDGER_ORG_ID, or pass multiTenant: true and use withOrg',
  );
}
