/** What became of one attempt to send a batch. `withdrawn`: it was replaced or handed over before it was sent. */
export type SendResult = FinalResult | Failure | { type: 'withdrawn' };

/** `rejected`: the receiver will never take this batch as it is. */
export type FinalResult =
  { type: 'accepted'; rejectedSpans?: number; reason?: string } | { type: 'rejected'; reason: string };

/** The batch is kept and sent again. */
export interface Failure {
  /** `failed` may be the batch's own fault; the others are the receiver's or the settings'. */
  type: 'failed' | 'throttled' | 'unreachable' | 'refused';
  reason: string;
  cause?: unknown;
  retryAfterMillis?: number;
}

const UNREACHABLE = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'EHOSTUNREACH', 'ENETUNREACH', 'EADDRNOTAVAIL']);

/** For an HTTP status other than success. */
export function resultOfStatus(status: number, reason: string, retryAfterMillis?: number): SendResult {
  if (status === 400 || status === 413) return { type: 'rejected', reason };
  if (status !== 408 && status !== 429 && status < 500) return { type: 'refused', reason };
  return { type: status === 429 || retryAfterMillis ? 'throttled' : 'failed', reason, retryAfterMillis };
}

export function resultOfError(cause: unknown, who: string): SendResult {
  const { code, message } = Object(cause) as { code?: unknown; message?: unknown };
  const reason = `${who} failed: ${message || code || 'no reason given'}`;
  // The stock exporters give the status as the code (OTLPExporterError in @opentelemetry/otlp-exporter-base 0.223).
  if (typeof code === 'number' && code >= 300) return resultOfStatus(code, `${reason} (${code})`);
  return { type: UNREACHABLE.has(code as string) ? 'unreachable' : 'failed', reason, cause };
}
