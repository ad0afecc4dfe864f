import type { Outline } from './outline.js';

/** The spans of one run. Without a root, they are what has arrived of it. */
export interface Group {
  root: Outline | undefined;
  members: Outline[];
}

/** What a span hands down to its children. */
interface Ancestry {
  /** The run that the span is in, if any. */
  group?: Group;
  /** Whether an ancestor of the span has not arrived. */
  cutOff: boolean;
}

const AT_TOP: Ancestry = { cutOff: false };
const CUT_OFF: Ancestry = { cutOff: true };

/** Divides a trace's spans into runs, whatever order they came in. Ordinary spans outside every run are in none. */
export function groupIntoRuns(outlines: readonly Outline[]): Group[] {
  const byId = new Map<string | undefined, Outline>(outlines.map((outline) => [outline.spanId, outline]));
  const ancestries = new Map<Outline, Ancestry>();
  const rooted: Group[] = [];
  const rootless = new Map<string, Group>();

  /** The application's own spans between a run and its work may never be exported. */
  function nextAbove({ parentId, directParentId }: Outline): Outline | undefined {
    const parent = byId.get(directParentId ?? parentId);
    return parent?.kind ? parent : (byId.get(parentId) ?? parent);
  }

  function groupFor(outline: Outline, above: Ancestry): Group | undefined {
    const { kind, orgId, conversationId, layer } = outline;
    if (kind === 'call_range') return undefined;
    const group = mayJoin(outline, above.group) ? above.group : undefined;
    if (kind !== 'run' && (group || kind === undefined)) return group;
    if (above.cutOff && belongsToAgent(outline)) {
      const key = JSON.stringify([orgId, conversationId]);
      if (!rootless.has(key)) rootless.set(key, { root: undefined, members: [] });
      return rootless.get(key);
    }
    // A commit between runs, such as a seed, is for the bus inspector alone.
    if (kind === 'state' && layer === 'ag_ui' && orgId) return undefined;
    rooted.push({ root: outline, members: [] });
    return rooted.at(-1);
  }

  for (const outline of outlines) {
    const path: Outline[] = [];
    let above = AT_TOP;
    for (let at: Outline | undefined = outline; at; at = nextAbove(at)) {
      const known = ancestries.get(at);
      above = known ?? (at.parentId ? CUT_OFF : AT_TOP);
      if (known) break;
      // Until its run is known, meeting this span again means that the parent links form a ring.
      ancestries.set(at, CUT_OFF);
      path.push(at);
    }
    for (const step of path.reverse()) {
      const group = groupFor(step, above);
      group?.members.push(step);
      if (group !== above.group) above = { group, cutOff: above.cutOff };
      ancestries.set(step, above);
    }
  }
  return [...rooted, ...[...rootless.values()].filter((group) => !adopt(group, rooted))];
}

/** A run is shown whole to whoever may see its tenant, so it holds no span of another. */
function mayJoin({ orgId }: Outline, group: Group | undefined): boolean {
  const owner = group?.members[0]?.orgId;
  return orgId === undefined || owner === undefined || orgId === owner;
}

function belongsToAgent({ kind, recorded, agentName }: Outline): boolean {
  if (kind === 'run') return false;
  return kind === 'agent' ? recorded === true : kind === 'evaluation' || agentName !== undefined;
}

function adopt({ members }: Group, rooted: Group[]): boolean {
  const owner = ownerOf(members[0] as Outline, rooted);
  if (owner) owner.members = owner.members.concat(members);
  return owner !== undefined;
}

/** The run that work without its parents must be of: the only one that is still going, or the one that began the trace. */
function ownerOf({ orgId, conversationId }: Outline, rooted: Group[]): Group | undefined {
  const going = rooted.filter(({ root }) => root?.standsIn && root.conversationId === conversationId);
  const [only, another] = going.length > 0 ? going : rooted;
  // A run with a parent may have a sibling whose root never came.
  return only?.root && !another && only.root.parentId === undefined && only.root.orgId === orgId ? only : undefined;
}
