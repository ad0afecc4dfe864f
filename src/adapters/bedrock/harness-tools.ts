import { type Fields, fieldsOf, listOf, nameOf, textOf } from '../../core/genai/formats/fields.js';
import { parseArguments } from '../../core/genai/parts.js';
import type { Activity, Ending } from '../../tracer/recorder/activity.js';
import { ToolSpan } from '../../tracer/recorder/tool-span.js';

interface Block {
  start: Fields;
  input: string;
  results: Fields[];
}

/** A harness's tool calls. Each lasts from the end of the block that asks for it to the end of the one that answers. */
export class HarnessTools {
  readonly #agent: Activity;
  readonly #blocks = new Map<unknown, Block>();
  readonly #open = new Map<unknown, ToolSpan>();

  constructor(agent: Activity) {
    this.#agent = agent;
  }

  read({ contentBlockStart, contentBlockDelta, contentBlockStop }: Fields): void {
    const {
      contentBlockIndex: index,
      start,
      delta,
    } = fieldsOf(contentBlockStart ?? contentBlockDelta ?? contentBlockStop);
    if (start) this.#blocks.set(index, { start: fieldsOf(start), input: '', results: [] });
    const block = this.#blocks.get(index);
    if (!block) return;
    if (delta && this.#agent.run.content) {
      block.input += textOf(fieldsOf(fieldsOf(delta).toolUse).input);
      block.results.push(...listOf(fieldsOf(delta).toolResult));
    }
    if (!contentBlockStop) return;
    this.#blocks.delete(index);
    if (block.start.toolUse) this.#ask(block);
    else this.#answer(block);
  }

  end(ending: Ending): void {
    for (const span of this.#open.values()) span.end(ending);
    this.#open.clear();
  }

  #ask({ start, input }: Block): void {
    const { toolUseId, name, type } = fieldsOf(start.toolUse);
    const call = { name: nameOf(name) ?? 'unnamed', type: nameOf(type), callId: nameOf(toolUseId) };
    this.#open.set(
      toolUseId,
      new ToolSpan(this.#agent, { ...call, integration: 'service', input: parseArguments(input) }),
    );
  }

  #answer({ start, results }: Block): void {
    const { toolUseId, status } = fieldsOf(start.toolResult);
    const isText = results.every(({ json }) => json === undefined);
    const output = isText ? results.map(({ text }) => textOf(text)).join('') : results;
    this.#open.get(toolUseId)?.end({ output, status: status === 'error' ? 'failed' : undefined });
    this.#open.delete(toolUseId);
  }
}
