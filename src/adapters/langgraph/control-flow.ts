import { type Command, END, isCommand, isGraphBubbleUp, isParentCommand } from '@langchain/langgraph';
import { isObject } from '../../core/json/json.js';
import type { Ending } from '../../tracer/recorder/activity.js';
import { isAbort, isSend } from './compat.js';

/** What a node or tool asked of its graph. */
export interface NodeOutput {
  updates: unknown[];
  /** The nodes that it passed control to. */
  targets: string[];
}

export function readOutput(output: unknown): NodeOutput {
  const result: NodeOutput = { updates: [], targets: [] };
  const list = isObject(output) && Array.isArray(output.output) ? output.output : [];
  for (const item of list.some(isCommand) ? list : [output]) {
    const update = isCommand(item) ? item.update : item;
    if (isCommand(item)) result.targets.push(...targetsOf(item));
    if (update === undefined || update === null) continue;
    result.updates.push(isCommand(item) && Array.isArray(update) ? Object.fromEntries(update) : update);
  }
  return result;
}

/** A `Send` within one graph fans work out; aimed at the parent graph, it delegates. */
function targetsOf({ goto, graph }: Command): string[] {
  if (Array.isArray(goto) && goto.length === 0) return [];
  const names = [goto].flat().map((target) => (isSend(target) ? graph && target.node : target));
  return names.filter((name): name is string => typeof name === 'string' && name !== END);
}

export function parentCommandOf(error: unknown): Command | undefined {
  return isObject(error) && isParentCommand(error) ? error.command : undefined;
}

/** LangGraph also throws to pause and to pass a command up. */
export function endingOf(error: unknown): Ending {
  if (!isObject(error)) return { status: 'failed', error };
  if (parentCommandOf(error)) return {};
  if (isGraphBubbleUp(error as unknown as Error)) return { status: 'paused' };
  return isAbort(error) ? { status: 'cancelled' } : { error };
}
