import type { HrTime } from '@opentelemetry/api';
import type { ContentCapture } from '../../core/privacy/content.js';
import { globalKey } from '../runtime/globals.js';

/** What the recorder leaves on a span for the processor, because attributes cannot hold it. Nothing else writes to it. */
export interface Recording {
  /** The run's content policy, which the recorder has applied. */
  readonly content: ContentCapture | undefined;
  /** The content that has been through that policy. Any other has come from the application, unfiltered. */
  readonly captured: string[];
  /** Hashes and payloads that the host's attribute length limit cut. */
  uncut?: Record<string, string>;
  /** The span's times on a remote service's clock, which was not known when it started. */
  times?: { startTime: HrTime; endTime: HrTime; duration: HrTime };
}

const RECORDING = globalKey('recording');
type Recorded = Record<symbol, Recording | undefined>;

/** Undefined for a span that the recorder did not make. */
export function recordingOf(span: object): Recording | undefined {
  return (span as Recorded)[RECORDING];
}

export function startRecording(span: object, content: ContentCapture | undefined): Recording {
  const recording = { content, captured: [] };
  (span as Recorded)[RECORDING] = recording;
  return recording;
}
