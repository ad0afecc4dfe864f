import type { ExportResult, FinishedSpan, SpanExporter } from '../../core/otlp/span.js';
import { type Report, SpanledgerError } from '../../core/problem.js';
import { warnOnce } from '../runtime/problems.js';
import { Courier } from './courier.js';
import { type Delivery, OWN_DELIVERY, type OwnsDelivery } from './delivery.js';
import { HttpSender } from './http/http-sender.js';
import { type DestinationOptions, isPlainObject, resolveDestination } from './http/settings.js';
import { SpoolFolder } from './spool/folder.js';
import { spoolLocations } from './spool/location.js';
import { type Segment, Spool } from './spool/spool.js';

export interface OtlpExporterOptions extends DestinationOptions {
  /** The spool's folder, or `false` for memory only. Default: one for this user, service and destination. */
  spoolDir?: string | false;
  /** Past this size the oldest spans are dropped and counted. Default: 256 MiB. */
  maxSpoolBytes?: number;
}

const DEADLINE_MILLIS = 10_000;
const EXPORT_WAIT_MILLIS = 2000;
const OPTIONS = ['url', 'headers', 'protocol', 'compression', 'timeoutMillis', 'spoolDir', 'maxSpoolBytes'];

/** A misspelt `url` would send the spans, and the key in `headers`, to the environment's endpoint. */
function checkOptionNames(options: unknown): void {
  if (!isPlainObject(options)) throw new TypeError('OtlpExporter takes an object of options, such as { url }');
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown) throw new TypeError(`OtlpExporter has no option ${unknown}; it takes ${OPTIONS.join(', ')}`);
}

/** Sends spans over OTLP/HTTP, and keeps them in a spool on disk until the receiver has them. */
export class OtlpExporter implements SpanExporter, OwnsDelivery {
  readonly #courier: Courier<Segment>;

  constructor(options: OtlpExporterOptions = {}) {
    checkOptionNames(options);
    const { spoolDir, maxSpoolBytes = 256 * 1024 * 1024 } = options;
    if (spoolDir !== undefined && spoolDir !== false && (typeof spoolDir !== 'string' || spoolDir === '')) {
      throw new TypeError('spoolDir must be the path of a folder, or false');
    }
    if (typeof maxSpoolBytes !== 'number' || !(maxSpoolBytes > 0)) {
      throw new TypeError('maxSpoolBytes must be a positive number');
    }
    const destination = resolveDestination(options, process.env);
    const folder = spoolDir === false ? undefined : new SpoolFolder(spoolLocations(spoolDir, destination, process.env));
    const sender = new HttpSender(destination);
    const { timeoutMillis } = destination;
    this.#courier = new Courier(
      (ledger) => new Spool({ folder, sender, ledger, maxBytes: maxSpoolBytes, timeoutMillis }),
      warnOnce,
    );
  }

  /** Succeeds once the spans are delivered or, if the receiver is slow or failing, kept for another attempt. */
  export(spans: FinishedSpan[], done: (result: ExportResult) => void): void {
    for (const span of spans) this.#courier.add(span);
    if (this.#courier.closed)
      done({ code: 1, error: new SpanledgerError('spans_dropped', 'The exporter has shut down') });
    else void this.#courier.offer(EXPORT_WAIT_MILLIS).then(() => done({ code: 0 }));
  }

  /** Resolves when the spans exported so far are delivered, or after ten seconds. */
  forceFlush(): Promise<void> {
    return this.#courier.flush(DEADLINE_MILLIS);
  }

  /** Settles within ten seconds, and rejects only if spans were lost. */
  shutdown(): Promise<void> {
    return this.#courier.shutdown(DEADLINE_MILLIS);
  }

  [OWN_DELIVERY](report: Report): Delivery {
    this.#courier.report = report;
    return this.#courier;
  }
}
