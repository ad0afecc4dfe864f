import type { ModelResponse } from '@openai/agents';
import type { Item } from '../../core/genai/formats/responses-items.js';
import { isObject, parseOrKeep } from '../../core/json/json.js';
import type { Activity } from '../../tracer/recorder/activity.js';
import { type AnyAgent, handoffsOf } from './agent-graph.js';
import type { Invocation } from './invocation.js';
import { lastUserText, replyText } from './item-text.js';

/** One stretch of an agent's work: what set it off, and its last message. */
interface Activation {
  name: string;
  input: string;
  output: string;
  activity?: Activity;
}

interface RunRecord {
  root: AnyAgent;
  userInput: string;
  responses: readonly ModelResponse[];
  /** How many of the responses came before a resume. */
  earlier: number;
  /** Undefined if the run paused. */
  finalOutput: string | undefined;
}

/** The activations that ended in this run. They are read from the model's replies, which no `inputFilter` edits. */
export function activationsOf({ root, userInput, responses, earlier, finalOutput }: RunRecord): Activation[] {
  const ended: Activation[] = [];
  let agent = root;
  let current: Activation = { name: root.name, input: userInput, output: '' };
  for (const [index, response] of responses.entries()) {
    const reply = response.output as Item[];
    current.output = replyText(reply) || current.output;
    // A pause holds back a handoff asked for in the same reply.
    const next = finalOutput === undefined && index === responses.length - 1 ? undefined : handoffTarget(agent, reply);
    if (!next) continue;
    if (index >= earlier - 1) ended.push(current);
    agent = next;
    current = { name: next.name, input: current.output || userInput, output: '' };
  }
  if (finalOutput !== undefined) ended.push({ ...current, output: finalOutput });
  return ended;
}

function handoffTarget(agent: AnyAgent, reply: readonly Item[]): AnyAgent | undefined {
  const called = reply.filter((item) => item.type === 'function_call');
  if (called.length === 0) return undefined;
  const handoffs = handoffsOf(agent);
  return called.flatMap(({ name }) => handoffs.filter(({ toolName }) => toolName === name))[0]?.agent;
}

/** An agent used as a tool is absent from the run's result, so its activations are read from its spans. */
export function toolActivations({ tool, visits }: Invocation): Activation[] {
  if (!tool) return [];
  const text = tool.data?.input || tool.hints?.input || '';
  const given = parseOrKeep(text);
  const argument = isObject(given) && typeof given.input === 'string' ? given.input : text;
  const toolInput = lastUserText(visits[0]?.input ?? []) || argument;
  return visits.flatMap(({ name, status, lastText, activity }, index) => {
    const returned = index === visits.length - 1 ? tool.data?.output || tool.hints?.output : undefined;
    // Where the agent's ending could not be told, the tool's result shows that it answered.
    if (status !== 'succeeded' && !(status === 'incomplete' && returned)) return [];
    const output = lastText ?? returned ?? '';
    return { name, input: visits[index - 1]?.lastText ?? toolInput, output, activity };
  });
}
