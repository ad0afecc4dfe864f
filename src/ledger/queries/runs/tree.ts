import type { Outline } from '../../store/outline.js';
import type { Run } from '../../store/run.js';

export interface Branch {
  outline: Outline;
  depth: number;
  /** Its place in the tree, and that of the last span below it. */
  index: number;
  last: number;
}

/** Members come with their parents first and their siblings by start time. A span without its parent is at the top. */
export function depthFirst({ members, head }: Run): Branch[] {
  const ids = new Set(members.map(({ spanId }) => spanId));
  const above = ({ parentId, directParentId }: Outline) =>
    ids.has(directParentId as string) ? directParentId : parentId;
  const children = new Map<string | undefined, Outline[]>();
  for (const member of members.toReversed()) {
    if (!children.get(above(member))?.push(member)) children.set(above(member), [member]);
  }
  const tree = new Map<Outline, Branch>();
  const tops = members.filter((member) => !ids.has(above(member) as string));
  // The members come last for the sake of parent links that form a ring.
  for (const top of [...tops.filter((each) => each === head), ...tops, ...members]) {
    const stack = [{ outline: top, depth: 0 }];
    for (let branch = stack.pop(); branch; branch = stack.pop()) {
      if (tree.has(branch.outline)) continue;
      tree.set(branch.outline, { ...branch, index: tree.size, last: tree.size });
      for (const outline of children.get(branch.outline.spanId) ?? []) stack.push({ outline, depth: branch.depth + 1 });
    }
  }
  return withExtents([...tree.values()]);
}

function withExtents(tree: Branch[]): Branch[] {
  for (const branch of tree.toReversed()) {
    for (let next = tree[branch.last + 1]; next && next.depth > branch.depth; next = tree[branch.last + 1]) {
      branch.last = next.last;
    }
  }
  return tree;
}
