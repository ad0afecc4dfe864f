import * as z from 'zod/mini';
import { QueryError } from '../query-error.js';
import { allOf, literal, literals } from '../store/database.js';
import { listText } from '../store/tables.js';
import type { Query } from './query.js';

const DAY_MILLIS = 86_400_000;

/** What every query is about. All matches are exact, and null asks for rows that have no such value. */
export interface Filter {
  /** The only tenant that the asker may see, or undefined if any. It never comes from a request's parameters. */
  allowedOrg: string | undefined;
  /** Unix milliseconds. A span belongs to the moment at which it ended; `from` is included and `to` is not. */
  from?: number;
  to?: number;
  orgs?: readonly (string | null)[];
  agent?: string | null;
  conversation?: string | null;
  labels?: Readonly<Record<string, string | null>>;
  /** Of calls. They select other rows through their run, as do the next two groups. */
  model?: string | null;
  provider?: string | null;
  /** Of runs. */
  status?: string;
  errorType?: string;
  /** Of scores. Both ends of the range are included. */
  judge?: string;
  node?: string;
  minScore?: number;
  maxScore?: number;
  /** An upper end that is not included, as a histogram's bar has. */
  belowScore?: number;
}

/**
 * The filter in a request's parameters. A label is `label.KEY=VALUE`, `no.NAME=1` asks for rows without that value, and
 * the period is in whole UTC days.
 */
export function filterOf(query: Query, allowedOrg: string | undefined): Filter {
  const exact = (name: string) => (query[`no.${name}`] ? null : query[name]);
  const labelKeys = Object.keys(query).flatMap((name) => /^(?:no\.)?label\.(.+)/s.exec(name)?.[1] ?? []);
  const [org, from, to] = [exact('org'), dayIn(query.from), dayIn(query.to)];
  if (from !== undefined && to !== undefined && from > to) {
    throw new QueryError('invalid', `From (${query.from}) is after To (${query.to})`);
  }
  return {
    allowedOrg,
    from,
    to: to === undefined ? undefined : to + DAY_MILLIS,
    orgs: org === undefined ? undefined : [org],
    agent: exact('agent'),
    conversation: exact('conversation'),
    labels: Object.fromEntries(labelKeys.map((key) => [key, exact(`label.${key}`) ?? null])),
    model: exact('model'),
    provider: exact('provider'),
    status: query.status,
    errorType: query.errorType,
    judge: query.judge,
    node: query.node,
    minScore: scoreIn(query.minScore),
    maxScore: scoreIn(query.maxScore),
    belowScore: scoreIn(query.belowScore),
  };
}

function dayIn(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (z.iso.date().safeParse(text).success) return Date.parse(text);
  throw new QueryError('invalid', 'from and to must be days, such as 2026-03-31');
}

function scoreIn(text: string | undefined): number | undefined {
  if (text === undefined || Number.isFinite(Number(text))) return text === undefined ? undefined : Number(text);
  throw new QueryError('invalid', 'The ends of a score range must be numbers');
}

/** A bare number would be read as a decimal, whose double may be another. */
export const scoreIs = (relation: '>=' | '<=' | '<', bound: number | undefined): string | false =>
  bound !== undefined && `score ${relation} '${bound}'::DOUBLE`;

/** A label's value, as SQL. An empty one is none, since no address could name it. */
export const labelSql = (key: string): string =>
  `nullif(json_extract_string(labels, ${literal(`/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`)}), '')`;

/** For any table with tenants. */
export const ofTenants = ({ allowedOrg, orgs }: Filter): string =>
  allOf(
    is('org', allowedOrg),
    orgs && `(org IN (${literals(orgs.filter((org) => org !== null))})${orgs.includes(null) ? ' OR org IS NULL' : ''})`,
  );

export const inPeriod = ({ from, to }: Filter, first = 'ended', last = 'ended'): string =>
  allOf(from !== undefined && `${first} >= ${from}`, to !== undefined && `${last} < ${to}`);

/** The condition for the rows of a table that the filter selects. */
export function where(table: 'runs' | 'calls' | 'scores' | 'tool_calls', filter: Filter): string {
  const { status, errorType, model, provider, judge, node, minScore, maxScore, belowScore } = filter;
  const ofRuns = allOf(is('status', status), is('error_type', errorType));
  const ofCalls = allOf(is('model', model), is('provider', provider));
  const ofScores = allOf(
    is('judge', judge),
    is('node', node),
    scoreIs('>=', minScore),
    scoreIs('<=', maxScore),
    scoreIs('<', belowScore),
  );
  const throughRun = (other: string, own: string, shared: string): string | false =>
    other === table ? own : own !== 'true' && `run IN (SELECT run FROM store.${other} WHERE ${own} AND ${shared})`;
  // The runs behind a figure are those with a row that the figure counts.
  const shared = table === 'runs' ? ofSpans(filter) : ofTenants(filter);
  return allOf(
    table === 'runs' ? ofWholeRuns(filter) : ofSpans(filter),
    throughRun('runs', ofRuns, ofTenants(filter)),
    throughRun('calls', ofCalls, shared),
    throughRun('scores', ofScores, shared),
  );
}

function ofSpans(filter: Filter): string {
  return allOf(
    ofTenants(filter),
    inPeriod(filter),
    is('agent', filter.agent),
    is('conversation', filter.conversation),
    ...ofLabels(filter),
  );
}

/** A run is in a period that it overlaps. It has the agents of all its spans, and the rest of its root or a call. */
function ofWholeRuns(filter: Filter): string {
  const { agent, allowedOrg, conversation } = filter;
  const withCall = (condition: string) =>
    `run IN (SELECT run FROM store.calls WHERE ${condition} AND ${ofTenants({ allowedOrg })})`;
  const ofRootOrCall = allOf(is('conversation', conversation), ...ofLabels(filter));
  return allOf(
    ofTenants(filter),
    inPeriod(filter, 'last_ended', 'started'),
    agent === null && withCall('agent IS NULL'),
    typeof agent === 'string' && `(name = ${literal(agent)} OR contains(agents, ${literal(listText([agent]))}))`,
    ofRootOrCall !== 'true' && `(${ofRootOrCall} OR ${withCall(ofRootOrCall)})`,
  );
}

function ofLabels({ labels = {} }: Filter): string[] {
  const has = ([key, value]: [string, string | null]): string =>
    // Looking for the text first spares most rows the parsing.
    allOf(value !== null && `contains(labels, ${literal(JSON.stringify(value))})`, is(labelSql(key), value));
  return Object.entries(labels).map(has);
}

export function is(column: string, value: string | null | undefined): string | undefined {
  if (value === undefined) return undefined;
  return value === null ? `${column} IS NULL` : `${column} = ${literal(value)}`;
}
