import { type Command, InvalidArgumentError, Option } from 'commander';
import { report } from '../../ledger/queries/report.js';
import { DIMENSIONS, type Dimension } from '../../ledger/queries/spend.js';
import { listed, ORG_HELP, orgDefaultOption, PATHS_HELP, repeated, Status } from '../command.js';
import { Input } from '../input.js';
import { checkPeriod, fromOption, type Period, toOption } from '../period.js';
import { readPrices } from '../prices.js';
import { REPORT_FORMATS } from '../report-formats.js';
import type { Terminal } from '../terminal.js';

const KEYS = [...DIMENSIONS, 'label.KEY'];

interface ReportOptions extends Period {
  by: Dimension[];
  org?: string[];
  orgDefault?: string;
  /** In millionths. */
  markup?: bigint;
  prices?: string;
  format: keyof typeof REPORT_FORMATS;
}

export function declare(program: Command): Command {
  return program
    .command('report')
    .description('total model calls, tokens and dollars')
    .argument('[paths...]', PATHS_HELP)
    .addOption(
      new Option('--by <keys>', `group by any of ${KEYS.join(',')}`).argParser(parseDimensions).default(['org'], 'org'),
    )
    .addOption(fromOption())
    .addOption(toOption())
    .option('--org <id>', ORG_HELP, repeated)
    .addOption(orgDefaultOption())
    .option('--markup <percent>', 'add columns with this markup on the cost', parseMarkup)
    .option('--prices <file>', 'JSON that maps models to a known model or to rates')
    .addOption(new Option('--format <format>', 'output format').choices(Object.keys(REPORT_FORMATS)).default('table'));
}

export async function run(paths: string[], options: ReportOptions, terminal: Terminal): Promise<number> {
  const { by, from, to, org: orgs, markup, format } = options;
  checkPeriod(options);
  const prices = options.prices === undefined ? undefined : readPrices(options.prices);
  const input = new Input(paths, terminal, options.orgDefault);
  const filter = { allowedOrg: undefined, from, to, orgs };
  const result = await input.query((snapshot) => report(snapshot, filter, by, markup), prices?.reprice);

  input.warnOfUnknown(result.unknownOrgs);
  if (prices?.unused.size) {
    const models = [...prices.unused].slice(0, 10).map((model) => JSON.stringify(model));
    terminal.tell('warning', `${prices.unused.size} model(s) of --prices matched no call: ${models.join(', ')}`);
  }
  await terminal.write(REPORT_FORMATS[format](result));
  for (const { org, calls } of result.missingCalls) {
    terminal.tell(
      'error',
      `${calls} call(s) of tenant ${JSON.stringify(org)} were made but are missing from the input`,
    );
  }
  return result.missingCalls.length > 0 ? Status.failed : input.status;
}

function parseDimensions(text: string): Dimension[] {
  // A label's key keeps its letter case.
  const names = listed(text).map((name) => name.replace(/^[^.]*/, (start) => start.toLowerCase()));
  const isKey = (name: string): name is Dimension => /^label\../.test(name) || KEYS.includes(name);
  if (names.every(isKey)) return [...new Set(names)];
  throw new InvalidArgumentError(`Give any of ${KEYS.join(', ')}, separated by commas.`);
}

export function parseMarkup(text: string): bigint {
  const [, whole, fraction = ''] = /^(\d{1,4})(?:\.(\d{1,4}))?%?$/.exec(text.trim()) ?? [];
  if (whole) return BigInt(whole + fraction.padEnd(4, '0'));
  throw new InvalidArgumentError('Give a percentage below 10000, such as 20 or 12.5, with at most four decimals.');
}
