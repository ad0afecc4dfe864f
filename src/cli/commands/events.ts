import type { Command } from 'commander';
import { isBuiltIn } from '../../core/events/validate.js';
import { DistinctEvents } from '../../ledger/queries/events.js';
import { listed, ORG_HELP, PATHS_HELP, repeated } from '../command.js';
import { Input } from '../input.js';
import { printable, type Terminal } from '../terminal.js';

interface EventsOptions {
  type?: string[];
  org?: string[];
}

const moreTypes = (text: string, earlier: string[] = []): string[] => [...earlier, ...listed(text)];

export function declare(program: Command): Command {
  return program
    .command('events')
    .description('print typed events as JSON Lines')
    .argument('[paths...]', PATHS_HELP)
    .option('--type <types>', 'only these event types, separated by commas', moreTypes)
    .option('--org <id>', ORG_HELP, repeated);
}

/** Prints each event once, in the order of the input. */
export async function run(paths: string[], { type, org }: EventsOptions, terminal: Terminal): Promise<number> {
  const input = new Input(paths, terminal, org);
  const events = new DistinctEvents(type && ((name) => type.includes(name)));
  let text = '';

  await input.read(
    (span, where) => {
      for (const event of events.of(span, where)) text += `${printable(JSON.stringify(event))}\n`;
    },
    async () => {
      const open = text === '' || (await terminal.write(text));
      text = '';
      return open;
    },
  );

  const { invalid, typeTags } = events;
  if (invalid.count > 0) {
    terminal.tell('warning', `${invalid.count} invalid span(s) gave no event; the first is at ${invalid.first}`);
  }
  for (const name of type ?? []) {
    if (!isBuiltIn(name) && !typeTags.has(name)) {
      terminal.tell('warning', `--type ${name} is not a built-in event type, and no event has it`);
    }
  }
  return input.status;
}
