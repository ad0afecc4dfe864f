import * as z from 'zod/mini';
import { checkOptions, isPlainObject, type OptionRules, Rule } from '../../core/options.js';
import type { ExportResult, FinishedSpan, SpanExporter } from '../../core/otlp/span.js';
import { SpanledgerError } from '../../core/problem.js';
import { warnOnce } from '../runtime/problems.js';
import { SpanCounts } from './counts.js';
import { ownDeliveries } from './delivery.js';
import { withoutKey } from './http/credentials.js';
import { HttpSender } from './http/http-sender.js';
import { type DestinationOptions, resolveDestination } from './http/settings.js';
import { QueuedDelivery } from './queued-delivery.js';
import { SpoolFolder } from './spool/folder.js';
import { shortHash, spoolLocations } from './spool/location.js';
import { OtherSpools } from './spool/other-spools.js';
import { serviceIn } from './spool/service.js';
import { Spool } from './spool/spool.js';

export interface OtlpExporterOptions extends DestinationOptions {
  /** The spool's folder, or `false` for memory only. Default: one for this user, service and destination. */
  spoolDir?: string | false;
  /** Past this size ordinary spans are dropped, then content, and calls last. Default: 256 MiB. */
  maxSpoolBytes?: number;
}

const DEADLINE_MILLIS = 10_000;
const EXPORT_WAIT_MILLIS = 2000;
/** The values of the destination's options are checked in settings.ts, with the variables that they stand for. */
const OPTIONS: OptionRules<OtlpExporterOptions> = {
  url: Rule.any,
  headers: [z.nullable(z.custom(isPlainObject)), 'a plain object of strings'],
  protocol: Rule.any,
  compression: Rule.any,
  timeoutMillis: Rule.any,
  spoolDir: [z.union([z.string().check(z.minLength(1)), z.literal(false)]), 'the path of a folder, or false'],
  maxSpoolBytes: [z.custom((value) => typeof value === 'number' && value > 0), 'a positive number'],
};

/** Sends spans over OTLP/HTTP, and keeps them in a spool on disk until the receiver has them. */
export class OtlpExporter implements SpanExporter {
  readonly #delivery: QueuedDelivery;

  constructor(options: OtlpExporterOptions = {}) {
    checkOptions('OtlpExporter', options, OPTIONS);
    const { spoolDir, maxSpoolBytes = 256 * 1024 * 1024 } = options;
    const destination = resolveDestination(options, process.env);
    const counts = new SpanCounts(warnOnce);
    const locations = spoolDir !== false && spoolLocations(spoolDir, destination, process.env);
    const folder = locations ? new SpoolFolder(locations, serviceIn(process.env)) : undefined;
    const endpoint = shortHash(withoutKey(destination), 32);
    const others = folder && spoolDir === undefined ? new OtherSpools(folder, endpoint, counts) : undefined;
    const spool = new Spool({ folder, others, sender: new HttpSender(destination), counts, maxBytes: maxSpoolBytes });
    this.#delivery = new QueuedDelivery(spool, counts);
    // Later, when a processor has had the chance to take the reports.
    if (destination.notices.length > 0) {
      queueMicrotask(() => counts.report('invalid_option', destination.notices.join(' ')));
    }
    ownDeliveries.set(this, (report) => {
      counts.report = report;
      return this.#delivery;
    });
  }

  /** Succeeds once the spans are delivered or, if the receiver is slow or failing, kept for another attempt. */
  export(spans: FinishedSpan[], done: (result: ExportResult) => void): void {
    for (const span of spans) this.#delivery.add(span);
    if (this.#delivery.closed)
      done({ code: 1, error: new SpanledgerError('spans_dropped', 'The exporter has shut down') });
    else void this.#delivery.offer(EXPORT_WAIT_MILLIS).then(() => done({ code: 0 }));
  }

  /** Resolves when the spans exported so far are delivered, or after ten seconds. */
  forceFlush(): Promise<void> {
    return this.#delivery.flush(DEADLINE_MILLIS);
  }

  /** Settles within ten seconds, and rejects only if spans were lost. */
  shutdown(): Promise<void> {
    return this.#delivery.shutdown(DEADLINE_MILLIS);
  }
}
