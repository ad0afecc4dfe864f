import type { SpanFacts } from './facts.js';
import { callerOf, type TreeNode } from './tree.js';

/**
 * The id of the tool span that this one repeats, as an MCP server's span repeats its client's. That is the span
 * around it, if it is another layer's and names the same tool. Each is repeated once: a second is a call of its own.
 */
export function claimRepeatedTool(facts: SpanFacts, node: TreeNode): string | undefined {
  const caller = callerOf(node);
  const outer = caller?.outline;
  if (facts.origin === 'recorder' || !caller || caller.repeated || outer?.kind !== 'tool') return undefined;
  if (outer.toolName !== facts.toolName || outer.layer === facts.layer) return undefined;
  if (facts.orgId !== undefined && outer.orgId !== facts.orgId) return undefined;
  caller.repeated = true;
  return outer.spanId;
}
