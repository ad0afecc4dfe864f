/** What a call used. A count includes those that narrow it: input includes cached tokens, and output reasoning. */
export interface Usage {
  inputTokens?: number;
  outputTokens?: number;
  cachedTokens?: number;
  cacheWriteTokens?: number;
  reasoningTokens?: number;
  /** Of the cache writes, those kept for an hour. */
  cacheWrite1hTokens?: number;
  citationTokens?: number;

  inputAudioTokens?: number;
  cachedAudioTokens?: number;
  outputAudioTokens?: number;
  inputImageTokens?: number;
  cachedImageTokens?: number;
  outputImageTokens?: number;
  inputVideoTokens?: number;
  cachedVideoTokens?: number;
  outputVideoTokens?: number;

  /** Calls of tools that the seller runs and charges for. */
  webSearches?: number;
  fileSearches?: number;
  codeExecutions?: number;
  imageGenerations?: number;
  otherToolCalls?: number;

  /** For models that are not billed by the token. */
  audioSeconds?: number;
  characters?: number;
  textMessages?: number;
  pages?: number;
  /** Of the pages. */
  annotatedPages?: number;
}

export type Count = keyof Usage;

/** Each count, with the counts that include it. Those come before it. */
export const INCLUDED_IN: Readonly<Record<Count, readonly Count[]>> = {
  inputTokens: [],
  outputTokens: [],
  cachedTokens: ['inputTokens'],
  cacheWriteTokens: ['inputTokens'],
  reasoningTokens: ['outputTokens'],
  cacheWrite1hTokens: ['inputTokens', 'cacheWriteTokens'],
  citationTokens: ['outputTokens'],
  inputAudioTokens: ['inputTokens'],
  cachedAudioTokens: ['inputTokens', 'cachedTokens', 'inputAudioTokens'],
  outputAudioTokens: ['outputTokens'],
  inputImageTokens: ['inputTokens'],
  cachedImageTokens: ['inputTokens', 'cachedTokens', 'inputImageTokens'],
  outputImageTokens: ['outputTokens'],
  inputVideoTokens: ['inputTokens'],
  cachedVideoTokens: ['inputTokens', 'cachedTokens', 'inputVideoTokens'],
  outputVideoTokens: ['outputTokens'],
  webSearches: [],
  fileSearches: [],
  codeExecutions: [],
  imageGenerations: [],
  otherToolCalls: [],
  audioSeconds: [],
  characters: [],
  textMessages: [],
  pages: [],
  annotatedPages: ['pages'],
};

export const COUNTS = Object.keys(INCLUDED_IN) as readonly Count[];

const IS_COUNT: ReadonlySet<string> = new Set(COUNTS);

/** The counts by which a call is measured in the first place. Usage with none of them is no usage. */
export const MAIN_COUNTS: readonly Count[] = ['inputTokens', 'outputTokens', 'audioSeconds', 'characters', 'pages'];

/** The counts that are known. */
export function countsIn(usage: Usage): Count[] {
  const counts: Count[] = [];
  for (const key in usage) if (usage[key as Count] !== undefined && IS_COUNT.has(key)) counts.push(key as Count);
  return counts;
}

/** Adds two usages, or with a `sign` of -1 takes the second from the first. */
export function addUsage(usage: Usage, other: Usage, sign: 1 | -1 = 1): Usage {
  const sum = { ...usage };
  for (const count of countsIn(other)) sum[count] = (usage[count] ?? 0) + sign * (other[count] as number);
  return sum;
}

/** Whether a count is no count at all, or exceeds one that includes it. */
export function contradictsItself(usage: Usage): boolean {
  return countsIn(usage).some((count) => {
    const amount = usage[count] as number;
    const isNumber = count === 'audioSeconds' ? Number.isFinite(amount) : Number.isSafeInteger(amount);
    return !isNumber || amount < 0 || INCLUDED_IN[count].some((whole) => amount > (usage[whole] ?? 0));
  });
}
