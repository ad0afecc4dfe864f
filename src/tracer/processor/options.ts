import * as z from 'zod/mini';
import { type CustomEvents, LAYERS, type Layer } from '../../core/events/event.js';
import { isBuiltIn } from '../../core/events/validate.js';
import { isObject } from '../../core/json/json.js';
import { type OptionRule, type OptionRules, Rule } from '../../core/options.js';
import type { SpanExporter } from '../../core/otlp/span.js';
import type { Prices } from '../../core/pricing/custom-prices.js';
import type { Redact } from '../../core/privacy/content.js';
import type { SpanledgerError } from '../../core/problem.js';
import type { RunLimits } from '../context/open-runs.js';
import { isOrgId } from '../context/tenant.js';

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

export const CUSTOM_EVENTS: OptionRule = [
  z.record(z.string().check(z.refine((type) => !isBuiltIn(type))), Rule.withMethod('safeParse', 'a schema')[0]),
  'an object that maps event types, other than the built-in ones, to zod schemas',
];

export const PROCESSOR_OPTIONS: OptionRules<AgentEventProcessorOptions> = {
  orgId: Rule.string,
  multiTenant: Rule.boolean,
  layers: [
    z.partialRecord(z.enum(Object.keys(LAYERS)), z.boolean()),
    `an object that maps any of ${Object.keys(LAYERS).join(', ')} to true or false`,
  ],
  customEvents: CUSTOM_EVENTS,
  prices: [z.custom(isObject), 'an object keyed by model id'],
  captureContent: [z.union([z.boolean(), Rule.function[0]]), 'true, false or a function'],
  redact: Rule.function,
  exporter: [z.union([z.literal(false), Rule.withMethod('export', 'an exporter')[0]]), 'a SpanExporter or false'],
  exportSpans: [z.enum(['all', 'agent']), "'all' or 'agent'"],
  onError: Rule.function,
  maxOpenRuns: Rule.atLeastOne,
  runIdleTimeoutMillis: Rule.atLeastOne,
};

export function defaultTenant({ orgId, multiTenant }: AgentEventProcessorOptions): string | undefined {
  if (multiTenant) return undefined;
  const tenant = orgId ?? process.env.SPANLEDGER_ORG_ID?.trim();
  if (isOrgId(tenant)) return tenant;
  throw new TypeError(
    'AgentEventProcessor needs a tenant: pass an orgId of 1 to 256 characters, set SPANLEDGER_ORG_ID, or pass multiTenant: true and use withOrg',
  );
}
