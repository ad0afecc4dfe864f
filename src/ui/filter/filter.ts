// The one filter of all views, as it stands in the address. queries/filter.ts gives it its meaning.

export type Query = Record<string, string | undefined>;

/** Besides these there is `label.KEY`. `no.NAME` asks for what has no such value. */
export const FIELDS: Record<string, string> = {
  from: 'From (UTC)',
  to: 'To (UTC)',
  org: 'Tenant',
  agent: 'Agent',
  status: 'Status',
  model: 'Model',
  provider: 'Provider',
  conversation: 'Conversation',
  errorType: 'Error type',
  judge: 'Judge',
  node: 'Node',
  minScore: 'Score from',
  maxScore: 'Score to',
  belowScore: 'Score below',
};

export const fieldOf = (parameter: string): string => parameter.replace(/^no\./, '');
export const titleOf = (field: string): string => FIELDS[field] ?? field.replace(/^label\./, 'Label ');

const isFilter = (parameter: string): boolean =>
  Object.hasOwn(FIELDS, fieldOf(parameter)) || fieldOf(parameter).startsWith('label.');

const pick = (query: Query, keeps: (parameter: string) => boolean): Query =>
  Object.fromEntries(Object.entries(query).filter(([parameter]) => keeps(parameter)));

export const filterIn = (query: Query): Query => pick(query, isFilter);
/** What belongs to one view: its search, order, page and selection. */
export const withoutFilter = (query: Query): Query => pick(query, (parameter) => !isFilter(parameter));

/** An exact match. Without a value, it selects what has none. */
export const matching = (field: string, value: string | undefined): Query => ({
  [field]: value,
  [`no.${field}`]: value === undefined ? '1' : undefined,
});

export const unset = (field: string): Query => ({ [field]: undefined, [`no.${field}`]: undefined });
