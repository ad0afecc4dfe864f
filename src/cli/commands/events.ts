import type { Command } from 'commander';
import { isBuiltIn } from '../../core/events/validate.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { copyIfPipe } from '../../ledger/files/copy-pipe.js';
import { TempFolder } from '../../ledger/files/temp-folder.js';
import { DistinctEvents } from '../../ledger/queries/events.js';
import { isUnsettled, settledSpans } from '../../ledger/queries/unsettled-spans.js';
import { printable } from '../../ledger/safe-text.js';
import { readStore } from '../../ledger/store/read-store.js';
import { listed, ORG_HELP, orgDefaultOption, PATHS_HELP, repeated } from '../command.js';
import { Input } from '../input.js';
import { checkPeriod, fromOption, type Period, toOption } from '../period.js';
import type { Terminal } from '../terminal.js';

interface EventsOptions extends Period {
  type?: string[];
  org?: string[];
  orgDefault?: string;
}

const moreTypes = (text: string, earlier: string[] = []): string[] => [...earlier, ...listed(text)];

export function declare(program: Command): Command {
  return program
    .command('events')
    .description('print typed events as JSON Lines')
    .argument('[paths...]', PATHS_HELP)
    .option('--type <types>', 'only these event types, separated by commas', moreTypes)
    .option('--org <id>', ORG_HELP, repeated)
    .addOption(fromOption())
    .addOption(toOption())
    .addOption(orgDefaultOption());
}

/** Prints each event once: those of our processor as they are read, and then those that depend on other spans. */
export async function run(paths: string[], options: EventsOptions, terminal: Terminal): Promise<number> {
  checkPeriod(options);
  const { type, org, from, to } = options;
  const input = new Input(paths, terminal, options.orgDefault);
  const events = new DistinctEvents({ types: type, orgs: org, from, to });
  let text = '';
  let isOpen = true;
  let anyUnsettled = false;

  function add(span: OtlpSpan, where: string, repeatOf?: string): void {
    for (const event of events.of(span, where, repeatOf)) text += `${printable(JSON.stringify(event))}\n`;
  }
  async function print(): Promise<boolean> {
    if (text !== '') isOpen = await terminal.write(text);
    text = '';
    return isOpen;
  }

  const temp = new TempFolder();
  try {
    const sources = (await input.sources()).map((source, index) => ({
      name: source.path,
      path: copyIfPipe(source, temp, String(index)),
      orgDefault: source.orgDefault,
    }));
    await input.read((span, where) => {
      if (isUnsettled(span)) anyUnsettled = true;
      else add(span, where);
    }, print);
    if (anyUnsettled && isOpen) {
      await readStore({ sources, folders: input.paths }, async (snapshot) => {
        for await (const batch of settledSpans(snapshot, sources)) {
          for (const { span, where, outline } of batch) add(span, where, outline.repeatOf);
          if (!(await print())) return;
        }
      });
    }
  } finally {
    temp.remove();
  }
  if (!isOpen) return input.status;

  input.warnOfUnknown(events.unmatchedOrgs);
  const { invalid, types } = events;
  if (invalid.count > 0) {
    terminal.tell('warning', `${invalid.count} invalid span(s) gave no event; the first is at ${invalid.first}`);
  }
  for (const name of type ?? []) {
    if (!isBuiltIn(name) && !types.has(name)) {
      terminal.tell('warning', `--type ${name} is not a built-in event type, and no event has it`);
    }
  }
  return input.status;
}
