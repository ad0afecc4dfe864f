import { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { isSend } from './compat.js';
import { endingOf } from './control-flow.js';
import { recordInput, recordOutput } from './conversation.js';
import { type Frame, type RunStart, startOf } from './frame.js';
import { unwrap } from './messages.js';

/** A plain runnable with nothing traced above it: the run. */
export function chainFrame(start: RunStart, input: unknown, runId: string): Frame {
  const activity = new AgentSpan(start.source, { ...startOf(start, true), name: start.name, sourceRunId: runId });
  recordInput(activity, unwrap(input, 'input'));
  return {
    kind: 'chain',
    activity,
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
export function spanlessFrame({ activity, graph, node, toolName }: Frame, input: unknown): Frame {
  return {
    kind: 'spanless',
    activity,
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
