export type Fields = Record<string, unknown>;

/** A JSON form in which people keep spans. */
export interface TraceFormat {
  matches(json: Fields): boolean;
  /** Its spans as OTLP JSON's `resourceSpans`. Bad values are passed on, for the reader of OTLP to name. */
  resourceSpans(json: Fields): unknown[];
}
