import { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { recordInput, recordOutput } from './conversation.js';
import type { Frame } from './frames.js';
import { isSend } from './json-form.js';
import { unwrap } from './messages.js';
import { endingOf } from './outcome.js';
import { type RunStart, startOf } from './start.js';

/** A plain runnable with nothing traced above it: the run. */
export function chainFrame(start: RunStart, input: unknown, runId: string): Frame {
  const activity = new AgentSpan(start.source, { ...startOf(start, true), name: start.name, sourceRunId: runId });
  recordInput(activity, unwrap(input, 'input'));
  return {
    kind: 'chain',
    activity,
    runIds: [],
    graph: undefined,
    node: undefined,
    end(output, extra) {
      // A runnable that streams its input knows it only at the end.
      if (extra?.inputs) recordInput(activity, unwrap(extra.inputs, 'input'));
      recordOutput(activity, unwrap(output, 'output'));
      activity.end();
    },
    fail: (error) => activity.end(endingOf(error)),
  };
}

/** A sequence, prompt, parser or edge. It has no span, and passes what it starts to the span above. */
export function plumbingFrame({ activity, runIds, graph, node, toolName }: Frame, input: unknown): Frame {
  return {
    kind: 'plumbing',
    activity,
    runIds,
    graph,
    node,
    toolName,
    end(output) {
      const result = unwrap(output, 'output');
      if (Array.isArray(result) ? result.some(isSend) : isSend(result)) graph?.routed(input);
    },
    fail() {},
  };
}
