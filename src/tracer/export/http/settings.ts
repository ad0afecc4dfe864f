import { readFileSync } from 'node:fs';

export interface DestinationOptions {
  /** The full URL, with `/v1/traces`. Giving it switches off every `OTEL_EXPORTER_OTLP_*` variable. */
  url?: string;
  headers?: Record<string, string>;
  /** Default: `'http/protobuf'`. `'protobuf'` and `'json'` are short forms. */
  protocol?: 'http/protobuf' | 'http/json' | 'protobuf' | 'json';
  /** Default: `'none'`. */
  compression?: 'gzip' | 'none';
  /** For one request; 0 means no limit. Default: 10,000. */
  timeoutMillis?: number;
}

export interface Destination {
  url: URL;
  /** Whether an option or a variable gave the URL. */
  isSet: boolean;
  /** Names are in lower case. */
  headers: Record<string, string>;
  json: boolean;
  gzip: boolean;
  timeoutMillis: number;
  tls: { ca?: Buffer; cert?: Buffer; key?: Buffer };
  /** What is done in place of each variable that could not be followed. */
  notices: string[];
}

/** A value, and the name of the option or variable that gave it. */
type Setting = [source: string, value: string];

const PREFIX = 'OTEL_EXPORTER_OTLP_';
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;
const GRPC_ADVICE = "For gRPC, pass a gRPC exporter as AgentEventProcessor's `exporter` option.";
const DEFAULT_URL = 'http://localhost:4318/v1/traces';
const PROTOCOLS = ['http/protobuf', 'http/json', 'protobuf', 'json'];

/**
 * Options win over the `TRACES_` variables, which win over the general ones. Throws on a bad option, and on a variable
 * that says where spans go or with what key. A host may set the others for all its services, so they give way.
 */
export function resolveDestination(options: DestinationOptions, environment: NodeJS.ProcessEnv): Destination {
  const variables = (name: string): Setting[] =>
    [`${PREFIX}${name}`, `${PREFIX}TRACES_${name}`].flatMap((source): Setting[] => {
      const value = options.url === undefined && environment[source]?.trim();
      return value ? [[source, value]] : [];
    });
  const setting = (option: keyof DestinationOptions, name: string, standard: string): Setting =>
    options[option] === undefined ? (variables(name).at(-1) ?? [option, standard]) : [option, String(options[option])];
  const file = (name: string) => variables(name).slice(-1).map(readPem)[0];

  const notices: string[] = [];
  const tolerant = <Value>(found: Setting, standard: string, parse: (setting: Setting) => Value): Value => {
    try {
      return parse(found);
    } catch (error) {
      if (!found[0].startsWith(PREFIX)) throw error;
      notices.push(`${(error as Error).message}. OtlpExporter uses ${standard}.`);
      return parse([found[0], standard]);
    }
  };

  const protocol = setting('protocol', 'PROTOCOL', 'http/protobuf');
  const endpoint = setting('url', 'ENDPOINT', DEFAULT_URL);
  const isForGrpc = protocol[0].startsWith(PREFIX) && protocol[1].toLowerCase() === 'grpc';
  const isInsecure = variables('INSECURE').at(-1)?.[1].toLowerCase() === 'true';
  const url = isForGrpc ? besideGrpc(endpoint, isInsecure) : parseUrl(endpoint);
  if (isForGrpc) {
    notices.push(
      `${protocol[0]} asks for gRPC, but spans go over OTLP/HTTP to ${url.origin}${url.pathname}. ${GRPC_ADVICE}`,
    );
  }
  const tls = { ca: file('CERTIFICATE'), cert: file('CLIENT_CERTIFICATE'), key: file('CLIENT_KEY') };
  if (!tls.cert !== !tls.key) throw new TypeError(`Set both ${PREFIX}CLIENT_CERTIFICATE and ${PREFIX}CLIENT_KEY`);
  return {
    url,
    isSet: options.url !== undefined || variables('ENDPOINT').length > 0,
    headers: Object.fromEntries([
      ...variables('HEADERS').flatMap(parseHeaders),
      ...Object.entries(options.headers ?? {}).map(([name, value]) => checkHeader('headers', name, value)),
    ]),
    json: !isForGrpc && tolerant(protocol, 'http/protobuf', isJson),
    gzip: tolerant(setting('compression', 'COMPRESSION', 'none'), 'none', isGzip),
    timeoutMillis: tolerant(setting('timeoutMillis', 'TIMEOUT', '10000'), '10000', parseTimeout),
    notices,
    tls,
  };
}

function oneOf([source, value]: Setting, allowed: string[]): string {
  if (allowed.includes(value.toLowerCase())) return value.toLowerCase();
  throw new TypeError(`${source} is ${JSON.stringify(value)}, but must be one of ${allowed.join(', ')}`);
}

const isGzip = (compression: Setting): boolean => oneOf(compression, ['gzip', 'none']) === 'gzip';

function isJson(protocol: Setting): boolean {
  if (protocol[1].toLowerCase() === 'grpc') throw new TypeError(`OtlpExporter speaks OTLP/HTTP. ${GRPC_ADVICE}`);
  return oneOf(protocol, PROTOCOLS).endsWith('json');
}

/** The OTLP/HTTP address of a receiver that is given by its gRPC address, which needs no scheme and has no path. */
function besideGrpc([source, value]: Setting, isInsecure: boolean): URL {
  const url = parseUrl([source, value.includes('://') ? value : `${isInsecure ? 'http' : 'https'}://${value}`]);
  if (url.port === '4317') url.port = '4318';
  if (url.pathname === '/') url.pathname = '/v1/traces';
  return url;
}

// URLs and headers can hold keys, so these errors never quote them.

function parseUrl([source, value]: Setting): URL {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new TypeError(`${source} must be an http:// or https:// URL. ${GRPC_ADVICE}`);
  }
  if (source === `${PREFIX}ENDPOINT`) url.pathname = `${url.pathname.replace(/\/$/, '')}/v1/traces`;
  return url;
}

function parseHeaders([source, list]: Setting): [string, string][] {
  return list
    .split(',')
    .filter((pair) => pair.trim())
    .map((pair) => {
      const equals = pair.indexOf('=');
      if (equals < 0) throw new TypeError(`${source} must be a list like name=value,other=value`);
      // Node writes a header's characters as single bytes, so each escape becomes one character.
      const value = pair
        .slice(equals + 1)
        .trim()
        .replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
      return checkHeader(source, pair.slice(0, equals).trim(), value);
    });
}

function checkHeader(source: string, name: string, value: unknown): [string, string] {
  if (!HEADER_NAME.test(name)) throw new TypeError(`${source} has a header name that HTTP does not allow`);
  if (typeof value !== 'string' || !HEADER_VALUE.test(value)) {
    throw new TypeError(`${source}: the value of ${name} must be a string on one line, in Latin-1`);
  }
  return [name.toLowerCase(), value];
}

function parseTimeout([source, value]: Setting): number {
  if (/^\d+$/.test(value)) return Number(value) || Number.POSITIVE_INFINITY;
  throw new TypeError(`${source} is ${JSON.stringify(value)}, but must be a whole number of milliseconds`);
}

function readPem([source, path]: Setting): Buffer {
  let pem: Buffer;
  try {
    pem = readFileSync(path);
  } catch (cause) {
    throw new TypeError(`${source} names a file that cannot be read: ${path}`, { cause });
  }
  if (!pem.includes('-----BEGIN ')) throw new TypeError(`${source} names a file that is not in PEM format: ${path}`);
  return pem;
}
