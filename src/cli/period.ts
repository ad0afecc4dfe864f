import { InvalidArgumentError } from 'commander';
import * as z from 'zod/mini';

const DAY_MILLIS = 86_400_000;
const day = z.iso.date();
const time = z.iso.datetime({ local: true, offset: true });

/** The Unix milliseconds at which a period starts. A time without a zone is UTC. */
export function parseFrom(text: string): number {
  if (day.safeParse(text).success) return Date.parse(text);
  if (time.safeParse(text).success) return Date.parse(/(Z|[+-]\d\d:\d\d)$/.test(text) ? text : `${text}Z`);
  throw new InvalidArgumentError('Give a day as 2026-03-31, or a time as 2026-03-31T12:00:00Z.');
}

/** The first millisecond after a period: a day is included whole, and a time is not included. */
export function parseTo(text: string): number {
  return parseFrom(text) + (day.safeParse(text).success ? DAY_MILLIS : 0);
}
