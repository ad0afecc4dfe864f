/** What became of one attempt to send a batch. `withdrawn`: it was replaced or handed over before it was sent. */
export type SendResult = Acceptance | Rejected | Failure | { type: 'withdrawn' };

interface Explained {
  reason: string;
  /** The receiver's own words, as safe text. */
  message?: string;
}

export interface Acceptance extends Partial<Explained> {
  type: 'accepted';
  rejectedSpans?: number;
}

/** The receiver will not take the batch as it is, or says so of everything. */
export interface Rejected extends Explained {
  type: 'rejected';
}

/** The batch is kept and sent again. */
export interface Failure extends Explained {
  /** `failed` may be the batch's own fault; the others are the receiver's or the settings'. */
  type: 'failed' | 'throttled' | 'unreachable' | 'refused';
  cause?: unknown;
  retryAfterMillis?: number;
  /** Whether a refusal was of the key. */
  forKey?: boolean;
}

const MAX_MESSAGE_LENGTH = 200;
const UNREACHABLE = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'EHOSTUNREACH', 'ENETUNREACH', 'EADDRNOTAVAIL']);

/** For an HTTP status other than success. */
export function resultOfStatus(status: number, reason: string, retryAfterMillis?: number): Rejected | Failure {
  if (status === 400 || status === 413) return { type: 'rejected', reason };
  if (status === 401 || status === 403) return { type: 'refused', reason, forKey: true };
  if (status !== 408 && status !== 429 && status < 500) return { type: 'refused', reason };
  return { type: status === 429 || retryAfterMillis ? 'throttled' : 'failed', reason, retryAfterMillis };
}

/** Another party's text on one short line, without the characters that steer a terminal, and without our secrets. */
export function safeText(text: unknown, secrets: string[] = []): string {
  const told = secrets.reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), String(text ?? ''));
  const line = told.replace(/[\p{Cc}\p{Cf}\s]+/gu, ' ').trim();
  return line.length > MAX_MESSAGE_LENGTH ? `${line.slice(0, MAX_MESSAGE_LENGTH).toWellFormed()}…` : line;
}

export function explain({ reason = 'the receiver rejected them', message }: Partial<Explained>): string {
  return message ? `${reason}: ${JSON.stringify(message)}` : reason;
}

export function resultOfError(cause: unknown, who: string): SendResult {
  const { code, message } = Object(cause) as { code?: unknown; message?: unknown };
  const reason = `${who} failed: ${safeText(message || code || 'no reason given')}`;
  // The stock exporters give the status as the code (OTLPExporterError in @opentelemetry/otlp-exporter-base 0.223).
  if (typeof code === 'number' && code >= 300) return resultOfStatus(code, `${reason} (${code})`);
  return { type: UNREACHABLE.has(code as string) ? 'unreachable' : 'failed', reason, cause };
}
