import { InvalidArgumentError, Option } from 'commander';
import * as z from 'zod/mini';

const DAY_MILLIS = 86_400_000;
const day = z.iso.date();
const time = z.iso.datetime({ local: true, offset: true });

/** Unix milliseconds: `from` is included and `to` is not. */
export interface Period {
  from?: number;
  to?: number;
}

export const fromOption = (): Option =>
  new Option('--from <day>', 'first day in UTC, as 2026-03-01, or a time').argParser(parseFrom);
export const toOption = (): Option =>
  new Option('--to <day>', 'last day in UTC, included; or a time, not included').argParser(parseTo);

export function checkPeriod({ from = -Infinity, to = Infinity }: Period): void {
  if (from >= to) throw new Error('--from must be before --to');
}

/** The Unix milliseconds at which a period starts. A time without a zone is UTC. */
function parseFrom(text: string): number {
  if (day.safeParse(text).success) return Date.parse(text);
  if (time.safeParse(text).success) return Date.parse(/(Z|[+-]\d\d:\d\d)$/.test(text) ? text : `${text}Z`);
  throw new InvalidArgumentError('Give a day as 2026-03-31, or a time as 2026-03-31T12:00:00Z.');
}

/** The first millisecond after a period: a day is included whole, and a time is not included. */
function parseTo(text: string): number {
  return parseFrom(text) + (day.safeParse(text).success ? DAY_MILLIS : 0);
}
