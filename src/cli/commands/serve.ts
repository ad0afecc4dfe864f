import { once } from 'node:events';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { SealOptions } from '../../ledger/audit/seals/seal-files.js';
import { printable } from '../../ledger/safe-text.js';
import type { Retention } from '../../ledger/store/retention.js';
import { startInspector } from '../../server/server.js';
import { DEFAULT_DATA_FOLDER, previousKeyOption, signingKeyOption } from '../audit-options.js';
import { orgDefaultOption, repeated, Status } from '../command.js';
import type { Terminal } from '../terminal.js';

const MAX_WARNINGS_A_MINUTE = 20;

interface ServeOptions extends Retention, SealOptions {
  orgDefault?: string;
  port: number;
  host: string;
  dataDir: string;
  allowHost?: string[];
  tokens?: string;
  allowAnonymous?: boolean;
}

export function declare(program: Command): Command {
  return program
    .command('serve')
    .description('receive OTLP/HTTP traces, store them and show them on a web page')
    .argument('[paths...]', "further files or folders to show, such as a collector's; they are never written")
    .option('--port <number>', 'port for the receiver and the page; 0 takes a free one', parsePort, 4318)
    .option('--host <address>', 'address to listen on', parseFilled, '127.0.0.1')
    .option('--data-dir <folder>', 'where traces are stored', parseFilled, DEFAULT_DATA_FOLDER)
    .option('--keep-days <days>', 'delete spans this many whole days after the day they ended', parseDays(1))
    .option('--keep-content-days <days>', 'the same for prompts and other content; 0 stores none', parseDays(0))
    .addOption(orgDefaultOption())
    .addOption(signingKeyOption())
    .addOption(previousKeyOption())
    .option('--tokens <file>', 'require bearer tokens; each line is TOKEN send|read|send,read TENANT|*', parseFilled)
    .addOption(new Option('--allow-anonymous', 'listen beyond loopback without tokens').conflicts('tokens'))
    .option('--allow-host <name>', 'another name that the Host header may have; may be repeated', repeated);
}

/** Runs until SIGINT or SIGTERM. */
export async function run(open: string[], options: ServeOptions, terminal: Terminal): Promise<number> {
  const { host, dataDir, allowHost: allowHosts } = options;
  const { url, close, store } = await startInspector({
    ...options,
    open,
    allowHosts,
    onWarning: throttledWarnings(terminal),
  });
  const stopped = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
  try {
    if (options.allowAnonymous) {
      terminal.tell('warning', `There is no login: whoever can reach ${host} can read and add traces`);
    }
    const { key } = store.seals.state;
    const stored = `Stored in:  ${printable(dataDir)}\n${key ? `Public key: ${key}\n` : ''}`;
    await terminal.write(`Inspector:  ${url}\nOTLP/HTTP:  ${url}/v1/traces\n${stored}`);
    await stopped;
  } finally {
    await close();
  }
  return Status.ok;
}

const parseDays = (least: number) => (text: string) => {
  if (/^\d{1,5}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number of days, from ${least}.`);
};

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError('Give a number from 0 to 65535.');
}

/** Node would take an empty host, as from an unset shell variable, to mean every interface. */
function parseFilled(text: string): string {
  if (text.trim()) return text;
  throw new InvalidArgumentError('It must not be empty.');
}

/** A sender that keeps failing must not flood the terminal. */
function throttledWarnings(terminal: Terminal): (message: string) => void {
  let minute = 0;
  let count = 0;
  return (message) => {
    const now = Math.floor(performance.now() / 60_000);
    count = now === minute ? count + 1 : 1;
    minute = now;
    if (count <= MAX_WARNINGS_A_MINUTE) terminal.tell('warning', message);
    else if (count === MAX_WARNINGS_A_MINUTE + 1) terminal.tell('warning', 'No more warnings are shown this minute');
  };
}
