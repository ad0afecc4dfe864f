import { readFileSync } from 'node:fs';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { DIMENSIONS, type Dimension } from '../ledger/queries/spend/row.js';
import { events } from './events.js';
import { parseFrom, parseTo } from './period.js';
import { report } from './report.js';
import { REPORT_FORMATS } from './report-formats.js';
import { serve } from './serve.js';
import { Status } from './status.js';
import { printable, type Streams, Terminal } from './terminal.js';
import { verify } from './verify.js';

const PATHS = 'OTLP JSON Lines files (also .gz) or folders of them; none or - reads standard input';
const ORG = 'only this tenant; may be repeated';
const EXAMPLES = `
Examples:
  spanledger serve
  spanledger events .spanledger --type agent.handoff
  spanledger report .spanledger --by org,model --from 2026-03-01 --to 2026-03-31
  spanledger verify .spanledger

Exit status: 0 done; 1 verify found a mismatch or an invalid span; 2 bad arguments or unreadable input.`;

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];
const listed = (text: string): string[] => text.split(',').map((item) => item.trim());

function parseDimensions(text: string): Dimension[] {
  const names = [...new Set(listed(text.toLowerCase()))] as Dimension[];
  if (names.every((name) => DIMENSIONS.includes(name))) return names;
  throw new InvalidArgumentError(`Give any of ${DIMENSIONS.join(', ')}, separated by commas.`);
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError('Give a number from 0 to 65535.');
}

/** Node would take an empty host, as from an unset shell variable, to mean every interface. */
function parseFilled(text: string): string {
  if (text.trim()) return text;
  throw new InvalidArgumentError('It must not be empty.');
}

/** Runs one command line, and resolves to its exit status. */
export async function run(args: string[], streams: Streams): Promise<number> {
  const terminal = new Terminal(streams);
  let status: number = Status.ok;
  const action =
    <Options>(command: (paths: string[], options: Options, terminal: Terminal) => Promise<number>) =>
    async (paths: string[], options: Options): Promise<void> => {
      status = await command(paths, options, terminal);
    };

  const program = new Command('spanledger')
    .description('See, total and audit agent runs.')
    .version(JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')).version)
    .addHelpText('after', EXAMPLES)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => streams.stdout.write(text),
      writeErr: (text) => streams.stderr.write(text),
      outputError: (text, write) => write(text.split('\n').map(printable).join('\n')),
    });

  program
    .command('serve')
    .description('receive OTLP/HTTP traces, store them and show them on a web page')
    .argument('[paths...]', "further files or folders to show, such as a collector's; they are never written")
    .option('--port <number>', 'port for the receiver and the page; 0 takes a free one', parsePort, 4318)
    .option('--host <address>', 'address to listen on', parseFilled, '127.0.0.1')
    .option('--data-dir <folder>', 'where traces are stored', parseFilled, '.spanledger')
    .option('--allow-host <name>', 'another name that the Host header may have; may be repeated', repeated)
    .action(action(serve));

  program
    .command('events')
    .description('print typed events as JSON Lines')
    .argument('[paths...]', PATHS)
    .option('--type <types>', 'only these event types, separated by commas', (text, earlier: string[] = []) => [
      ...earlier,
      ...listed(text),
    ])
    .option('--org <id>', ORG, repeated)
    .action(action(events));

  program
    .command('report')
    .description('total model calls, tokens and dollars')
    .argument('[paths...]', PATHS)
    .addOption(
      new Option('--by <keys>', `group by any of ${DIMENSIONS.join(',')}`)
        .argParser(parseDimensions)
        .default(['org'], 'org'),
    )
    .option('--from <day>', 'first day in UTC, as 2026-03-01, or a time', parseFrom)
    .option('--to <day>', 'last day in UTC, included; or a time, not included', parseTo)
    .option('--org <id>', ORG, repeated)
    .option('--prices <file>', 'JSON that maps models to a known model or to { input, output, cachedInput? }')
    .addOption(new Option('--format <format>', 'output format').choices(Object.keys(REPORT_FORMATS)).default('table'))
    .action(action(report));

  program
    .command('verify')
    .description('validate events, recompute handoff hashes and check state chains')
    .argument('[paths...]', PATHS)
    .addOption(new Option('--format <format>', 'output format').choices(['table', 'json']).default('table'))
    .action(action(verify));

  try {
    await program.parseAsync(args, { from: 'user' });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? Status.ok : Status.trouble;
    terminal.tell('error', (error as Error).message);
    return Status.trouble;
  } finally {
    terminal.endProgress();
  }
}
