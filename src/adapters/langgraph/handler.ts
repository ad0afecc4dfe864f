import type { Serialized } from '@langchain/core/load/serializable';
import type { BaseMessage } from '@langchain/core/messages';
import { START } from '@langchain/langgraph';
import { Spanledger } from '../../core/events/attributes.js';
import { addSpanFinder } from '../../tracer/context/ambient.js';
import { type AdapterOptions, Source } from '../../tracer/recorder/source.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { chainFrame, plumbingFrame } from './chain-frames.js';
import { type Frame, frames, type Metadata } from './frames.js';
import { GraphFrame } from './graph-frame.js';
import { modelFrame } from './model-frame.js';
import { NodeFrame } from './node-frame.js';
import { ReachingHandler } from './reach.js';
import type { RunStart } from './start.js';
import { toolFrame } from './tool-frame.js';

type Extra = Record<string, unknown>;

/** Traces the graph or runnable in whose `callbacks` it is given. One handler serves any number of runs at once. */
export class LangGraphHandler extends ReachingHandler {
  override name = 'spanledger';
  override ignoreCustomEvent = true;
  readonly #source: Source;

  constructor({ tracerProvider }: AdapterOptions = {}) {
    super();
    this.#source = new Source({ framework: 'langgraph', tracerProvider });
    addSpanFinder(frames.findActivity);
  }

  override copy(): this {
    return this;
  }

  // The arguments come in this order, whatever LangChain's declarations call them.
  override handleChainStart(
    chain: Serialized,
    input: unknown,
    runId: string,
    parentId?: string,
    tags?: string[],
    metadata?: Metadata,
    _runType?: string,
    name?: string,
  ): void {
    this.#start(chain, runId, parentId, metadata, name, (start) => {
      const { parent } = start;
      if (name !== START && tags?.some((tag) => tag.startsWith('graph:step:'))) {
        return new NodeFrame(parent?.kind === 'graph' ? start : { ...start, parent: undefined }, input);
      }
      if (chain?.id?.[0] !== 'langgraph' || chain.id[1] !== 'pregel') {
        return parent ? plumbingFrame(parent, input) : chainFrame(start, input, runId);
      }
      if (parent?.activity.kind === 'tool') parent.activity.set(Spanledger.toolIntegration, 'agent');
      return new GraphFrame(start, input, runId);
    });
  }

  override handleChatModelStart(
    model: Serialized,
    prompts: (BaseMessage | string)[][],
    runId: string,
    parentId?: string,
    extra?: Extra,
    _tags?: string[],
    metadata?: Metadata,
  ): void {
    this.#start(model, runId, parentId, metadata, undefined, (start) =>
      modelFrame(start, prompts[0] ?? [], extra?.invocation_params),
    );
  }

  override handleLLMStart(
    model: Serialized,
    prompts: string[],
    runId: string,
    parentId?: string,
    extra?: Extra,
    tags?: string[],
    metadata?: Metadata,
  ): void {
    this.handleChatModelStart(model, [prompts], runId, parentId, extra, tags, metadata);
  }

  override handleToolStart(
    tool: Serialized,
    input: string,
    runId: string,
    parentId?: string,
    _tags?: string[],
    metadata?: Metadata,
    name?: string,
    callId?: string,
  ): void {
    this.#start(tool, runId, parentId, metadata, name, (start) => toolFrame(start, 'function', input, callId));
  }

  override handleRetrieverStart(
    retriever: Serialized,
    query: string,
    runId: string,
    parentId?: string,
    _tags?: string[],
    metadata?: Metadata,
    name?: string,
  ): void {
    this.#start(retriever, runId, parentId, metadata, name, (start) => toolFrame(start, 'retriever', query));
  }

  override handleChainEnd(output: unknown, runId: string, _parentId?: string, _tags?: string[], extra?: Extra): void {
    this.runEnded();
    finish(runId, (frame) => frame.end(output, extra));
  }

  override handleChainError(error: unknown, runId: string): void {
    this.runEnded();
    finish(runId, (frame) => frame.fail(error));
  }

  override handleLLMEnd = this.handleChainEnd;
  override handleToolEnd = this.handleChainEnd;
  override handleRetrieverEnd = this.handleChainEnd;
  override handleLLMError = this.handleChainError;
  override handleToolError = this.handleChainError;
  override handleRetrieverError = this.handleChainError;

  override handleInterrupt({ runId }: { runId?: string }): void {
    const graph = frames.get(runId)?.graph;
    if (graph) graph.status = 'paused';
  }

  #start(
    runnable: Serialized,
    runId: string,
    parentId: string | undefined,
    metadata: Metadata,
    name: string | undefined,
    open: (start: RunStart) => Frame,
  ): void {
    guarded('A LangChain run', () => {
      if (frames.get(runId)) return;
      const parent = frames.nearest(parentId ?? this.caller(), metadata);
      const source = parent?.activity.source ?? this.#source;
      frames.add(runId, open({ source, parent, metadata, name: name ?? runnable?.id?.at(-1) ?? 'unnamed' }), metadata);
    });
  }
}

function finish(runId: string, close: (frame: Frame) => void): void {
  const frame = frames.take(runId);
  if (!frame) return;
  const closed = guarded('A LangChain run', () => {
    close(frame);
    return true;
  });
  if (!closed && frame.kind !== 'plumbing') frame.activity.end({ status: 'incomplete' });
}
