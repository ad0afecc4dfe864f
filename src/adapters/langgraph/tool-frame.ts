import type { ToolMessage } from '@langchain/core/messages';
import { isCommand } from '@langchain/langgraph';
import { GenAi } from '../../core/events/attributes.js';
import { parseArguments } from '../../core/genai/parts.js';
import { ToolSpan } from '../../tracer/recorder/tool-span.js';
import { endingOf, readOutput } from './control-flow.js';
import { type Frame, type RunStart, startOf } from './frame.js';
import { isMessage, messageForm, standIn } from './json-form.js';
import { asMessage, messageLikesOf } from './messages.js';

export function toolFrame(start: RunStart, type: 'function' | 'retriever', input: string, callId?: string): Frame {
  const { source, parent, name } = start;
  const { graph, node } = parent ?? {};
  const { placement, conversationId } = startOf(start);
  const activity = new ToolSpan(source, { placement, conversationId, name, type, callId });
  if (activity.content) activity.setRequest({ input: type === 'retriever' ? { query: input } : parseArguments(input) });
  if (node) node.ranTool = true;
  return {
    kind: 'tool',
    activity,
    graph,
    node,
    toolName: name,
    end(output) {
      let result = output;
      if (isCommand(output)) {
        const { updates, targets } = readOutput(output);
        if (callId && targets.length > 0) for (const watcher of graph?.watchers ?? []) watcher.toolHandedOff(callId);
        // A handoff's update holds the whole history; the tool's own answer is at its end.
        const answer = asMessage(messageLikesOf(updates[0]).at(-1) ?? '');
        result = answer?.type === 'tool' ? answer : targets.length > 0 ? { goto: targets } : output;
      }
      const message = isMessage(result) ? (result as ToolMessage) : undefined;
      if (message?.status === 'error') {
        activity.end({ error: { name: 'ToolError', message: message.content } });
        return;
      }
      if (activity.content && result !== undefined) {
        activity.setContent(GenAi.toolResult, message ? valueOfResult(message) : result, standIn);
      }
      activity.end();
    },
    fail: (error) => activity.end(endingOf(error)),
  };
}

/** LangChain has turned an object into JSON text by now; it is recorded as the value that it was. */
function valueOfResult(message: ToolMessage): unknown {
  const { content } = messageForm(message);
  return typeof content === 'string' && /^[[{]/.test(content) ? parseArguments(content) : content;
}
