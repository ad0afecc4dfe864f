import { decodeSpan } from '../core/events/decode.js';
import { isBuiltIn } from '../core/events/validate.js';
import { SeenSpans } from '../ledger/files/seen.js';
import { Input } from './input.js';
import { printable, type Terminal } from './terminal.js';

const INVALID = -1;

interface EventsOptions {
  type?: string[];
  org?: string[];
}

/** Prints each event once, in the order of the input. */
export async function events(paths: string[], { type, org }: EventsOptions, terminal: Terminal): Promise<number> {
  const input = new Input(paths, terminal, org);
  const seen = new SeenSpans();
  const options = { trustCustomEvents: true, wants: type && ((name: string) => type.includes(name)) };
  // An event id is a span and a type, so a number for each type makes the set one of event ids.
  const typeTags = new Map<string, number>();
  const invalid = { count: 0, first: '' };
  let text = '';

  await input.read(
    (span, where) => {
      const decoded = decodeSpan(span, options);
      if (decoded.invalid && seen.add(span, INVALID)) {
        invalid.count++;
        invalid.first ||= `${where}: ${decoded.invalid}`;
      }
      for (const event of decoded.events) {
        if (!typeTags.has(event.event_type)) typeTags.set(event.event_type, typeTags.size);
        if (seen.add(span, typeTags.get(event.event_type))) text += `${printable(JSON.stringify(event))}\n`;
      }
    },
    async () => {
      const open = text === '' || (await terminal.write(text));
      text = '';
      return open;
    },
  );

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
