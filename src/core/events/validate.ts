import * as z from 'zod/mini';
import english from 'zod/v4/locales/en.js';
import { describeIssue, type Issue } from '../privacy/schemas.js';
import type { CustomEvents } from './event.js';
import { type EventType, payloadSchemas } from './schemas.js';

const compiled = new Map<string, z.ZodMiniType>();

export function isBuiltIn(type: string): type is EventType {
  return Object.hasOwn(payloadSchemas, type);
}

/** Why a payload is invalid, naming the field; undefined if it is valid. */
export function payloadProblem(type: string, payload: unknown, customEvents?: CustomEvents): string | undefined {
  if (isBuiltIn(type)) {
    let schema = compiled.get(type);
    if (!schema) {
      schema = z.compile(payloadSchemas[type]());
      compiled.set(type, schema);
    }
    if (z.validate(schema, payload)) return undefined;
    // Passed per call, because zod's global configuration belongs to the application.
    return describe(type, schema, schema.safeParse(payload, { error: english().localeError }).error?.issues ?? []);
  }
  const custom = customEvents && Object.hasOwn(customEvents, type) ? customEvents[type] : undefined;
  if (!custom) return `event_type: ${JSON.stringify(type)} is not registered; add its schema to customEvents`;
  try {
    const result = custom.safeParse(payload);
    return result.success ? undefined : describe(type, custom, result.error.issues);
  } catch {
    return `${type}: its schema threw; it must be synchronous and return issues`;
  }
}

function describe(type: string, schema: object, issues: readonly Issue[]): string {
  const fields = issues.slice(0, 3).map((issue) => describeIssue(issue, schema));
  return `${type}: ${fields.join('; ')}`.slice(0, 1000);
}
