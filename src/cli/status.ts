export const Status = {
  ok: 0,
  /** `verify` found a mismatch or an invalid span. */
  failed: 1,
  /** The command line, or part of the input, could not be used. */
  trouble: 2,
} as const;
