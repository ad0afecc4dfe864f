import type { Attributes } from '@opentelemetry/api';
import { shortHash } from './location.js';

/** What tells two services apart. Staging and production often share a name, and not an account. */
const KEYS = ['service.name', 'service.namespace', 'deployment.environment.name', 'deployment.environment'];

/** The id that a service's spool files have in their names. A service without a name is known by its program. */
export function serviceOf(resource: Attributes): string {
  const [name, ...rest] = KEYS.map((key) => String(resource[key] ?? ''));
  const isNamed = name && !name.startsWith('unknown_service');
  return shortHash([isNamed ? name : program(), ...rest], 12);
}

/** The service, as far as it is known before the first span. */
export function serviceIn(environment: NodeJS.ProcessEnv): string {
  const pairs = (environment.OTEL_RESOURCE_ATTRIBUTES ?? '').split(',').map((pair) => pair.split('='));
  const resource = Object.fromEntries(pairs.map(([key = '', value = '']) => [key.trim(), value.trim()]));
  return serviceOf({ ...resource, 'service.name': environment.OTEL_SERVICE_NAME?.trim() || resource['service.name'] });
}

function program(): unknown {
  try {
    return [process.argv[1], process.cwd()];
  } catch {
    // The working folder has been deleted.
    return [process.argv[1]];
  }
}
