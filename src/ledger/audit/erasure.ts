// An erasure is first a signed plan in the seals' folder. Whoever writes the record carries it out, and then removes it.
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { LABEL_PREFIX, Spanledger, USER_ID } from '../../core/events/attributes.js';
import { kindOf } from '../../core/events/span-record.js';
import { isForeignGenAi } from '../../core/genai/libraries/recognise.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import type { SpanEdit, SpanJson } from '../files/edit-spans.js';
import { stripContent } from '../files/strip-content.js';
import { literal } from '../store/database.js';
import { endedOf, type Outline, senderOf } from '../store/outline.js';
import type { Snapshot } from '../store/span-index.js';
import { resolveTrace } from '../store/trace.js';
import { storedTraces } from '../store/trace-table.js';
import { replaceFile } from './seals/checkpoint.js';
import { type Notice, tenantIdOf } from './seals/entries.js';
import { ownTenantOf } from './seals/leaf.js';
import type { LiveSeals } from './seals/live-seals.js';
import { parseNote, type Signer, type Verifier } from './seals/signed-note.js';

const HEADING = 'spanledger erasure 1';

export interface Subject {
  org: string;
  /** With it, the spans stay and lose their content and labels. */
  label?: [key: string, value: string];
}

export interface Plan {
  org: string;
  scope: 'tenant' | 'user';
  madeAt: number;
  /** Trace id, span id and sender. They are listed because a span may be the subject's only through one that goes before it. */
  spans: string[];
}

export interface Survey {
  plan: Plan;
  spans: number;
  calls: number;
  withContent: number;
  firstEnd: number;
  lastEnd: number;
  /** The files that hold the spans. */
  paths: string[];
}

const idsOf = (traceId: string, spanId: string, sender = ''): string => traceId + spanId + sender;

export async function survey({ database, files }: Snapshot, { org, label }: Subject): Promise<Survey> {
  const plan: Plan = { org, scope: label ? 'user' : 'tenant', madeAt: Date.now(), spans: [] };
  const found = { plan, spans: 0, calls: 0, withContent: 0, firstEnd: Infinity, lastEnd: -Infinity };
  const fileIds = new Set<number>();
  const hasLabel = (labels = '{}'): boolean => !label || JSON.parse(labels)[label[0]] === label[1];
  for await (const traces of storedTraces(database, `contains(outlines, ${literal(JSON.stringify(org))})`)) {
    for (const trace of traces) {
      const { spans, runs } = resolveTrace(trace);
      const inRuns = new Set(runs.flatMap(({ head, members }) => (head.orgId === org ? members : [])));
      const own = new Map(
        spans.filter((span) => (span.orgId ?? (inRuns.has(span) && org)) === org).map((span) => [span.spanId, span]),
      );
      // Of two copies only one counts, and either may be the one with the label.
      const copies = trace.outlines.filter(({ spanId, orgId = org }) => orgId === org && own.has(spanId));
      const chosen = new Set(
        [...own.values(), ...copies].filter(({ labels }) => hasLabel(labels)).map(({ spanId }) => spanId),
      );
      // Feedback that is recorded later has no labels, but it is about the user's run.
      for (const { kind, spanId, parentId = '' } of own.values()) {
        if (kind === 'evaluation' && chosen.has(parentId)) chosen.add(spanId);
      }
      for (const span of Array.from(chosen, (spanId) => own.get(spanId) as Outline)) {
        found.spans++;
        if (span.charge?.isCall) found.calls++;
        if (span.hasContent) found.withContent++;
        found.firstEnd = Math.min(found.firstEnd, span.ended);
        found.lastEnd = Math.max(found.lastEnd, span.ended);
      }
      // A tenant's token may have sent the ids of somebody else's spans.
      const others = new Set(
        spans
          .filter((span) => span.sender === undefined && own.get(span.spanId) !== span && span.orgId !== org)
          .map(({ spanId }) => spanId),
      );
      for (const { spanId, standsIn, sender, file } of trace.outlines) {
        if (!chosen.has(spanId) || (sender === undefined ? others.has(spanId) : sender !== org)) continue;
        plan.spans.push(idsOf(trace.id, standsIn ?? spanId, sender));
        fileIds.add(file);
      }
    }
  }
  return { ...found, paths: [...files.values()].filter(({ id }) => fileIds.has(id)).map(({ path }) => path) };
}

function editOf({ org, scope, madeAt, spans }: Plan): SpanEdit {
  const listed = new Set(spans);
  return (json, span) => {
    const isListed = listed.has(idsOf(span.traceId, span.spanId, senderOf(span)));
    if (scope === 'user') return isListed ? withoutUser(json, span) : json;
    // The index gives a resource's tenant to agent spans only.
    const isOrdinary = ownTenantOf(span) === org && endedOf(span) <= madeAt && !isAgentSpan(span);
    return isListed || isOrdinary ? undefined : json;
  };
}

const isAgentSpan = (span: OtlpSpan): boolean => kindOf(span.attributes) !== undefined || isForeignGenAi(span);

/** An ordinary span, such as a query or a request, may hold the user's data anywhere, and no bill needs it. */
function withoutUser(json: SpanJson, span: OtlpSpan): SpanJson {
  const isAgent = isAgentSpan(span);
  const stripped = isAgent ? stripContent(json, span) : { ...json, name: '', events: undefined, links: undefined };
  const keeps = (key: string) =>
    isAgent ? key !== USER_ID && !key.startsWith(LABEL_PREFIX) : key === Spanledger.orgId;
  const edited = {
    ...stripped,
    status: json.status && { ...json.status, message: undefined },
    attributes: stripped.attributes?.filter(({ key }) => keeps(String(key))),
  };
  return JSON.stringify(edited) === JSON.stringify(json) ? json : edited;
}

const plansFolderOf = (sealsFolder: string): string => join(sealsFolder, 'erasures');

export function writePlan(sealsFolder: string, plan: Plan, signer: Signer): void {
  mkdirSync(plansFolderOf(sealsFolder), { recursive: true, mode: 0o700 });
  const path = join(plansFolderOf(sealsFolder), randomBytes(8).toString('hex'));
  replaceFile(path, signer.sign([HEADING, JSON.stringify(plan)]));
}

export function planPaths(sealsFolder: string): string[] {
  const folder = plansFolderOf(sealsFolder);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => /^[0-9a-f]{16}$/.test(name)).map((name) => join(folder, name));
}

/** Being able to write to the folder must not be enough to get a deletion signed. */
function readPlan(path: string, key: Verifier): Plan {
  const note = parseNote(readFileSync(path, 'utf8'));
  if (note.lines[0] === HEADING && key.hasSigned(note)) return JSON.parse(note.lines[1] as string);
  throw new Error(`${path} is not signed with this server's key; remove it`);
}

/** Where the writer leaves the reason why it could not carry out a plan. */
export const faultPathOf = (planPath: string): string => `${planPath}.fault`;

/** A plan is removed last, so that after a kill it is carried out again. One that has failed waits for `erase`. */
export async function carryOutPlans(
  seals: LiveSeals,
  stopped: AbortSignal,
  rewrite: (notice: Notice & { type: 'erasure' }, edit: SpanEdit) => Promise<void>,
): Promise<void> {
  for (const path of planPaths(seals.folder)) {
    if (stopped.aborted || existsSync(faultPathOf(path))) continue;
    try {
      const log = await seals.ready();
      if (!log) throw new Error(`No note can be signed: ${seals.state.reason}`);
      const plan = readPlan(path, log.signer.verifier);
      const [tenant, time] = [tenantIdOf(log.origin, plan.org), new Date().toISOString()];
      await rewrite({ type: 'erasure', tenant, scope: plan.scope, job: basename(path), time }, editOf(plan));
      // The index does not follow once the store is closing.
      stopped.throwIfAborted();
      rmSync(path);
    } catch (error) {
      if (!stopped.aborted) writeFileSync(faultPathOf(path), (error as Error).message);
      throw error;
    }
  }
}
