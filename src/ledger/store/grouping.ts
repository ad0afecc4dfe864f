import type { Outline } from './outline.js';

/** The spans of one run. Without a root, they are what has arrived of it. */
export interface Group {
  root: Outline | undefined;
  members: Outline[];
}

/** What a span hands down to its children. */
interface Position {
  /** The run that the span is in, if any. */
  group?: Group;
  /** Whether an ancestor of the span has not arrived. */
  cutOff: boolean;
}

const AT_TOP: Position = { cutOff: false };
const CUT_OFF: Position = { cutOff: true };

/** Divides a trace's spans into runs, whatever order they came in. Ordinary spans outside every run are in none. */
export function groupIntoRuns(outlines: readonly Outline[]): Group[] {
  const byId = new Map<string | undefined, Outline>(outlines.map((outline) => [outline.id, outline]));
  const positions = new Map<Outline, Position>();
  const rooted: Group[] = [];
  const rootless = new Map<string, Group>();

  /** The application's own spans between a run and its work may never be exported. */
  function nextAbove({ parentId, enclosingId }: Outline): Outline | undefined {
    const parent = byId.get(parentId);
    return parent?.kind ? parent : (byId.get(enclosingId) ?? parent);
  }

  function groupFor(outline: Outline, above: Position): Group | undefined {
    const { kind, labels, conversation } = outline;
    if (kind !== 'run' && (above.group || kind === undefined)) return above.group;
    if (above.cutOff && belongsToAgent(outline)) {
      const key = JSON.stringify([labels.org, conversation]);
      if (!rootless.has(key)) rootless.set(key, { root: undefined, members: [] });
      return rootless.get(key);
    }
    // A commit between runs, such as a seed, is for the bus inspector alone.
    if (kind === 'state' && labels.framework === 'ag_ui' && labels.org) return undefined;
    const group = { root: outline, members: [] };
    rooted.push(group);
    return group;
  }

  for (const outline of outlines) {
    const path: Outline[] = [];
    let above = AT_TOP;
    for (let at: Outline | undefined = outline; at; at = nextAbove(at)) {
      const known = positions.get(at);
      above = known ?? (at.parentId ? CUT_OFF : AT_TOP);
      if (known) break;
      // Until it is placed, meeting this span again means that the parent links form a ring.
      positions.set(at, CUT_OFF);
      path.push(at);
    }
    for (const step of path.reverse()) {
      const group = groupFor(step, above);
      group?.members.push(step);
      if (group !== above.group) above = { group, cutOff: above.cutOff };
      positions.set(step, above);
    }
  }
  return [...rooted, ...[...rootless.values()].filter((group) => !adopt(group, rooted))];
}

function belongsToAgent({ kind, labels }: Outline): boolean {
  if (kind === 'run') return false;
  return kind === 'agent' ? labels.recorded : kind === 'evaluation' || labels.agent !== undefined;
}

/** All of a trace is below the run that began it. A run with a parent may have a sibling whose root never came. */
function adopt({ members }: Group, rooted: Group[]): boolean {
  const [only, another] = rooted;
  if (!only?.root || another || only.root.parentId !== undefined) return false;
  if (members[0]?.labels.org !== only.root.labels.org) return false;
  only.members = only.members.concat(members);
  return true;
}
