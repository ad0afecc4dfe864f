import { type Command, InvalidArgumentError, Option } from 'commander';
import { compare } from '../../ledger/queries/compare/compare.js';
import type { Comparison } from '../../ledger/queries/compare/shapes.js';
import { fallenRows, figureRows, notesOn, verdictText } from '../../ledger/queries/compare/text.js';
import { printable } from '../../ledger/safe-text.js';
import { ORG_HELP, orgDefaultOption, PATHS_HELP, repeated, Status } from '../command.js';
import { Input } from '../input.js';
import { checkPeriod, fromOption, type Period, toOption } from '../period.js';
import { jsonText, type Terminal, tableText } from '../terminal.js';

interface CompareOptions extends Period {
  label: string;
  where?: Record<string, string>;
  judge?: string;
  node?: string;
  org?: string[];
  orgDefault?: string;
  format: keyof typeof FORMATS;
}

const FORMATS = { table, json };

export function declare(program: Command): Command {
  return program
    .command('compare')
    .description('set the scores, failures, cost and latency of two values of a label side by side')
    .usage('--label <key> [options] <baseline> <candidate> [paths...]')
    .argument('<values...>', `the label's two values, and then ${PATHS_HELP}`)
    .requiredOption('--label <key>', 'the label that tells the sides apart, such as experiment')
    .option('--where <key=value>', 'only runs with this label too; may be repeated', parseWhere)
    .option('--judge <key>', "only this judge's scores")
    .option('--node <name>', "only this node's scores")
    .addOption(fromOption())
    .addOption(toOption())
    .option('--org <id>', ORG_HELP, repeated)
    .addOption(orgDefaultOption())
    .addOption(new Option('--format <format>', 'output format').choices(Object.keys(FORMATS)).default('table'));
}

export async function run([a, b, ...paths]: string[], options: CompareOptions, terminal: Terminal): Promise<number> {
  const { label, where: labels, judge, node, from, to, org: orgs, format } = options;
  if (a === undefined || b === undefined)
    throw new Error(`Give two values of ${label}: the baseline's, then the new one`);
  checkPeriod(options);
  const input = new Input(paths, terminal, options.orgDefault);
  const filter = { allowedOrg: undefined, from, to, orgs, labels, judge, node };
  const comparison = await input.query((snapshot) => compare(snapshot, filter, { label, a, b }));
  await terminal.write(FORMATS[format](comparison));
  return { pass: input.status, worse: Status.failed, insufficient: Status.trouble }[comparison.verdict];
}

function parseWhere(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (key === undefined || value === undefined) throw new InvalidArgumentError('Give a label as key=value.');
  return { ...earlier, [key]: value };
}

function table(comparison: Comparison): string {
  const figures = figureRows(comparison);
  const last = (figures[0] as string[]).length - 1;
  const lines = [...notesOn(comparison), verdictText(comparison)];
  return [
    tableText(figures, (column) => column === 0 || column === last),
    ...(comparison.fell.length > 0 ? [tableText(fallenRows(comparison), 2)] : []),
    `${lines.map(printable).join('\n')}\n`,
  ].join('\n');
}

/** Keys are in snake case, as in the other commands' JSON. */
function json(comparison: Comparison): string {
  const snake = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  const convert = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(convert);
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [snake(key), convert(inner)]));
  };
  return jsonText(convert(comparison));
}
