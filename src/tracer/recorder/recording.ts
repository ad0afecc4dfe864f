import { type Attributes, type Context, createContextKey, type HrTime } from '@opentelemetry/api';
import type { OpenSpan } from '../../core/genai/libraries/recognise.js';
import type { ContentCapture } from '../../core/privacy/content.js';
import { globalKey } from '../runtime/globals.js';
import { SCOPE_NAME, type Source } from './source.js';

/** The recorder's own record of a span, which the host's limits do not cut. Nothing else writes to it. */
export interface Recording {
  /** All that the recorder has set. The SDK's span has a copy, within those limits, for other processors. */
  readonly attributes: Attributes;
  readonly source: Source;
  /** The run's content policy, which the recorder has applied. */
  content: ContentCapture | undefined;
  /** The content that has been through that policy. Any other has come from the application, unfiltered. */
  readonly captured: string[];
  /** The span's times on a remote service's clock, which was not known when it started. */
  times?: { startTime: HrTime; endTime: HrTime; duration: HrTime };
}

const RECORDING = globalKey('recording');
const STARTING = createContextKey(RECORDING.description as string);
type Recorded = Record<symbol, Recording | undefined>;

/** Undefined for a span that the recorder did not make. */
export function recordingOf(span: object): Recording | undefined {
  return (span as Recorded)[RECORDING];
}

/** What is known of a span's attributes while it is open. */
export function attributesOf(span: OpenSpan): OpenSpan['attributes'] {
  return recordingOf(span)?.attributes ?? span.attributes;
}

/** The context to start a recorded span in. Processors see a span before `startSpan` returns it, so this carries its record. */
export function startingWith(recording: Recording, parentContext: Context): Context {
  return parentContext.setValue(STARTING, recording);
}

/** Joins a span that is starting to its record, if it has one. */
export function attachRecording(span: OpenSpan, parentContext: Context): void {
  if (span.instrumentationScope?.name !== SCOPE_NAME) return;
  (span as unknown as Recorded)[RECORDING] = parentContext.getValue(STARTING) as Recording | undefined;
}
