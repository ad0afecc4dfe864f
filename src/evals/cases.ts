import { labelProblem } from '../tracer/context/labels.js';

export interface Case<Input> {
  /** It becomes the label `case`, by which `compare` pairs runs. */
  id: string | number;
  input: Input;
  /** For the judges. */
  expected?: unknown;
}

const MAX_NAMED = 10;
const quoted = (id: unknown): string => JSON.stringify(String(id).slice(0, 80));

/** Throws before anything is paid for: a run without its label could not be compared. */
export function checkCases(cases: readonly Case<unknown>[]): void {
  if (!Array.isArray(cases) || cases.length === 0) {
    throw new TypeError('runExperiment needs a list of at least one case, each { id, input, expected? }');
  }
  const seen = new Set<string>();
  const repeated = new Set<string>();
  for (const [index, one] of cases.entries()) {
    const problem = problemOf(one);
    if (problem) throw new TypeError(`runExperiment: cases[${index}] ${problem}`);
    const id = String(one.id);
    (seen.has(id) ? repeated : seen).add(id);
  }
  if (repeated.size === 0) return;
  const more = repeated.size > MAX_NAMED ? ` and ${repeated.size - MAX_NAMED} more` : '';
  const ids = [...repeated].slice(0, MAX_NAMED).map(quoted).join(', ');
  throw new TypeError(`runExperiment: these case ids are repeated: ${ids}${more}`);
}

function problemOf(one: Case<unknown> | undefined): string | undefined {
  const id = one?.id;
  if (typeof id === 'string' ? id.trim() === '' : !Number.isFinite(id)) return 'needs an id: a string or a number';
  if (one?.input === undefined) return `(${quoted(id)}) has no input`;
  const problem = labelProblem('case', id);
  return problem && `has the id ${quoted(id)}, but the label ${problem}`;
}
