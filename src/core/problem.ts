export type ProblemKind =
  | 'invalid_event'
  | 'invalid_option'
  | 'missing_tenant'
  | 'no_processor'
  | 'run_not_sampled'
  | 'calls_at_risk'
  | 'run_evicted'
  | 'content_shortened'
  | 'redact_failed'
  | 'subscriber_failed'
  | 'observer_failed'
  | 'evaluations_unfinished'
  | 'pricing_failed'
  | 'usage_cut'
  | 'reply_unreadable'
  | 'tracing_failed'
  | 'framework_changed'
  | 'export_failed'
  | 'export_refused'
  | 'spans_dropped'
  | 'content_dropped'
  | 'spool_unavailable'
  | 'spool_damaged'
  | 'spool_orphaned';

/** Something that was refused, cut, dropped or went wrong. It is reported, never thrown into the application. */
export class SpanledgerError extends Error {
  override readonly name = 'SpanledgerError';
  readonly kind: ProblemKind;

  constructor(kind: ProblemKind, message: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.kind = kind;
  }
}

/** Counts a problem and tells the application. Never throws. */
export type Report = (kind: ProblemKind, message: string, cause?: unknown) => void;
