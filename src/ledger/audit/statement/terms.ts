import * as z from 'zod/mini';

/** What a statement says. It is a line of its checkpoint, and so signed. */
export const Terms = z.object({
  version: z.literal(1),
  org: z.string(),
  /** The first and the last day. */
  from: z.iso.date(),
  to: z.iso.date(),
  /** In millionths of the cost. */
  markup: z.optional(z.int()),
  /** The usage columns of calls.csv. */
  counts: z.array(z.string()),
  /** SHA-256 of the rows of calls.csv, each as a line of JSON. */
  rows: z.string(),
  /** Sealed calls that are not billed, since another span tells of the same call. */
  repeats: z.int(),
  /** Calls that their numbers show were made, and that never reached the store. */
  missing: z.int(),
});
export type Terms = z.infer<typeof Terms>;

export const FILES = {
  summary: 'summary.md',
  calls: 'calls.csv',
  checkpoint: 'proof/checkpoint',
  entries: 'proof/entries',
  /** The lines of each batch's sealed calls, with an empty line between batches. */
  sealedCalls: (day: string): string => `proof/calls/${day}`,
};
