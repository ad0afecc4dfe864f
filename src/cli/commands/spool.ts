import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { spansText } from '../../tracer/export/counts.js';
import { deliveryFor } from '../../tracer/export/delivery.js';
import { OtlpExporter } from '../../tracer/export/otlp-exporter.js';
import { defaultSpools, readSpool, type SpoolContents } from '../../tracer/export/spool/inventory.js';
import { Status } from '../command.js';
import { jsonText, type Terminal, tableText } from '../terminal.js';

/** Sending stops when the receiver has accepted nothing for this long. */
const PATIENCE_MILLIS = 10_000;
const ENDPOINT_VARIABLES = ['OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', 'OTEL_EXPORTER_OTLP_ENDPOINT'];

interface SpoolOptions {
  send?: string;
  format: 'table' | 'json';
}

export function declare(program: Command): Command {
  return program
    .command('spool')
    .description('list the spans that wait on this machine, or send them')
    .argument('[folders...]', "spools to list; none lists this user's default spools")
    .option('--send <folder>', 'send a spool to the endpoint, and with the headers, in OTEL_EXPORTER_OTLP_*')
    .addOption(new Option('--format <format>', 'format of the list').choices(['table', 'json']).default('table'));
}

export async function run(folders: string[], { send, format }: SpoolOptions, terminal: Terminal): Promise<number> {
  if (send !== undefined) {
    if (folders.length > 0) throw new Error('--send takes one folder at a time');
    return sendSpool(checkFolder(send), terminal);
  }
  const chosen = folders.length > 0 ? folders.map(checkFolder) : defaultSpools(process.env);
  const spools = chosen.flatMap((folder) => readSpool(folder) ?? []);
  await terminal.write(format === 'json' ? jsonText({ spools }) : asTable(spools));
  return Status.ok;
}

function checkFolder(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return resolve(path);
  throw new Error(`${path} is not a folder`);
}

function asTable(spools: SpoolContents[]): string {
  if (spools.length === 0) return 'No spans are waiting.\n';
  const rows = spools.map(({ folder, services, state, oldest, spans, calls, bytes }) => [
    folder,
    services.join(', '),
    state,
    oldest.toISOString(),
    ...[spans, calls, bytes].map(String),
  ]);
  return tableText([['Folder', 'Services', 'State', 'Oldest', 'Spans', 'Calls', 'Bytes'], ...rows], 4);
}

async function sendSpool(folder: string, terminal: Terminal): Promise<number> {
  // Sending empties the spool, so the default endpoint is never assumed.
  if (!ENDPOINT_VARIABLES.some((name) => process.env[name]?.trim())) {
    throw new Error('Set OTEL_EXPORTER_OTLP_ENDPOINT, and OTEL_EXPORTER_OTLP_HEADERS if the receiver needs a key');
  }
  const exporter = new OtlpExporter({ spoolDir: folder, maxSpoolBytes: Number.POSITIVE_INFINITY });
  const delivery = deliveryFor(exporter, (_kind, message) => terminal.tell('warning', message));
  let before: number;
  do {
    before = delivery.counts().delivered;
    await delivery.flush(PATIENCE_MILLIS);
  } while (delivery.counts().delivered > before);
  // It rejects only for spans that were dropped, which are counted below.
  await delivery.shutdown(0).catch(() => {});

  const { delivered, dropped } = delivery.counts();
  const left = readSpool(folder);
  if (left?.state === 'in use') terminal.tell('warning', 'A running process still has files in this spool');
  await terminal.write(`Sent ${spansText(delivered)}; ${dropped} dropped; ${left?.spans ?? 0} left.\n`);
  return dropped > 0 || left ? Status.failed : Status.ok;
}
