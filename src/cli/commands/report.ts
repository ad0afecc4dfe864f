import { type Command, InvalidArgumentError, Option } from 'commander';
import { SeenSpans } from '../../ledger/files/seen.js';
import { DIMENSIONS, type Dimension } from '../../ledger/queries/spend/row.js';
import { SpendTable } from '../../ledger/queries/spend/table.js';
import { listed, ORG_HELP, PATHS_HELP, repeated } from '../command.js';
import { Input } from '../input.js';
import { parseFrom, parseTo } from '../period.js';
import { readPrices } from '../prices.js';
import { REPORT_FORMATS } from '../report-formats.js';
import type { Terminal } from '../terminal.js';

interface ReportOptions {
  by: Dimension[];
  /** Unix milliseconds: `from` is included and `to` is not. */
  from?: number;
  to?: number;
  org?: string[];
  prices?: string;
  format: keyof typeof REPORT_FORMATS;
}

export function declare(program: Command): Command {
  return program
    .command('report')
    .description('total model calls, tokens and dollars')
    .argument('[paths...]', PATHS_HELP)
    .addOption(
      new Option('--by <keys>', `group by any of ${DIMENSIONS.join(',')}`)
        .argParser(parseDimensions)
        .default(['org'], 'org'),
    )
    .option('--from <day>', 'first day in UTC, as 2026-03-01, or a time', parseFrom)
    .option('--to <day>', 'last day in UTC, included; or a time, not included', parseTo)
    .option('--org <id>', ORG_HELP, repeated)
    .option('--prices <file>', 'JSON that maps models to a known model or to { input, output, cachedInput? }')
    .addOption(new Option('--format <format>', 'output format').choices(Object.keys(REPORT_FORMATS)).default('table'));
}

export async function run(paths: string[], options: ReportOptions, terminal: Terminal): Promise<number> {
  const { by, from = -Infinity, to = Infinity, org, format } = options;
  if (from >= to) throw new Error('--from must be before --to');
  const prices = options.prices === undefined ? undefined : readPrices(options.prices);
  const input = new Input(paths, terminal, org);
  const spending = new SpendTable(prices?.reprice);
  const seen = new SeenSpans();

  await input.read((span) => {
    const millis = span.endTime[0] * 1000 + Math.floor(span.endTime[1] / 1e6);
    if (millis < from || millis >= to) return;
    if (seen.add(span)) spending.add(span);
  });

  if (prices?.unused.size) {
    const models = [...prices.unused].slice(0, 10).map((model) => JSON.stringify(model));
    terminal.tell('warning', `${prices.unused.size} model(s) of --prices matched no call: ${models.join(', ')}`);
  }
  await terminal.write(REPORT_FORMATS[format](spending, by));
  return input.status;
}

function parseDimensions(text: string): Dimension[] {
  const names = [...new Set(listed(text.toLowerCase()))] as Dimension[];
  if (names.every((name) => DIMENSIONS.includes(name))) return names;
  throw new InvalidArgumentError(`Give any of ${DIMENSIONS.join(', ')}, separated by commas.`);
}
