import type { Serialized } from '@langchain/core/load/serializable';
import type { BaseMessage } from '@langchain/core/messages';
import { GraphCallbackHandler, type GraphResumeEvent } from '@langchain/langgraph';
import { Spanledger } from '../../core/events/attributes.js';
import { optionsChecker } from '../../core/options.js';
import { addSpanFinder } from '../../tracer/context/ambient.js';
import { ADAPTER_OPTIONS, type AdapterOptions, Source } from '../../tracer/recorder/source.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { chainFrame, spanlessFrame } from './chain-frames.js';
import { type ChainKind, chainKind, type Metadata, observeCallers, whenModelStreamIsLeft } from './compat.js';
import type { Frame, RunStart } from './frame.js';
import { GraphFrame } from './graph-frame.js';
import { modelFrame } from './model-frame.js';
import { NodeFrame } from './node-frame.js';
import { frames } from './open-frames.js';
import { toolFrame } from './tool-frame.js';
import { endLeftStream } from './wrapped-methods.js';

type Extra = Record<string, unknown>;
type StartArguments<Input, Rest extends unknown[]> = [Serialized, Input, runId: string, parentId?: string, ...Rest];
type Labels = [tags?: string[], metadata?: Metadata];
// In this order, whatever the declarations call them (core's callbacks/manager.js). `chainKind` checks it.
type ChainStart = StartArguments<unknown, [...Labels, runType?: string, name?: string]>;
type ModelStart = StartArguments<(BaseMessage[] | string)[], [extra?: Extra, ...Labels]>;
type ToolStart = StartArguments<string, [...Labels, name?: string, callId?: string]>;
type NewToken = Parameters<NonNullable<GraphCallbackHandler['handleLLMNewToken']>>;
type Announced = Partial<RunStart> & { runnable: Serialized; runId: string; parentId?: string; chain?: ChainKind };

const optionsProblem = optionsChecker<AdapterOptions>('LangGraphHandler', ADAPTER_OPTIONS);

/** Traces the graph or runnable in whose `callbacks` it is given. One handler serves any number of runs at once. */
export class LangGraphHandler extends GraphCallbackHandler {
  override name = 'spanledger';
  override ignoreCustomEvent = true;
  // No `#` members, here or in a subclass: the stand-in of nested-calls.ts inherits from a handler.
  private readonly source: Source;
  private readonly takeCaller = observeCallers(this);

  constructor(options: AdapterOptions = {}) {
    super();
    const problem = optionsProblem(options);
    if (problem) throw new TypeError(problem);
    this.source = new Source({ framework: 'langgraph', tracerProvider: options.tracerProvider });
    addSpanFinder(frames.findActivity);
    whenModelStreamIsLeft(endLeftStream);
  }

  override copy(): this {
    return this;
  }

  override handleChainStart(...[chain, input, runId, parentId, tags, metadata, , name]: ChainStart): void {
    const kind = chainKind(chain, name, tags, metadata, frames.get(parentId)?.kind);
    this.start({ runnable: chain, runId, parentId, metadata, name, chain: kind }, (start) => {
      const { parent } = start;
      if (kind === 'node')
        return new NodeFrame(parent?.kind === 'graph' ? start : { ...start, parent: undefined }, input);
      if (kind === 'chain') return parent ? spanlessFrame(parent, input) : chainFrame(start, input, runId);
      if (parent?.activity.kind === 'tool') parent.activity.set(Spanledger.toolIntegration, 'agent');
      return new GraphFrame(start, input, runId);
    });
  }

  override handleChatModelStart(...[runnable, prompts, runId, parentId, extra, , metadata]: ModelStart): void {
    const open = (start: RunStart) => modelFrame(start, runnable, prompts.slice(0, 1).flat(), extra?.invocation_params);
    this.start({ runnable, runId, parentId, metadata }, open);
  }

  override handleLLMNewToken(...[, , runId, , , fields]: NewToken): void {
    frames.get(runId)?.streamed?.(fields?.chunk);
  }

  override handleChatModelStreamEvent(_event: unknown, runId: string): void {
    frames.get(runId)?.streamed?.();
  }

  override handleToolStart(...[runnable, input, runId, parentId, , metadata, name, callId]: ToolStart): void {
    this.start({ runnable, runId, parentId, metadata, name }, (start) => toolFrame(start, 'function', input, callId));
  }

  override handleRetrieverStart(...[runnable, query, runId, parentId, , metadata, name]: ToolStart): void {
    this.start({ runnable, runId, parentId, metadata, name }, (start) => toolFrame(start, 'retriever', query));
  }

  override handleChainEnd(output: unknown, runId: string, _parentId?: string, _tags?: string[], extra?: Extra): void {
    finish(runId, (frame) => frame.end(output, extra));
  }

  override handleChainError(error: unknown, runId: string): void {
    finish(runId, (frame) => frame.fail(error));
  }

  override handleLLMStart = this.handleChatModelStart;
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

  override handleResume({ runId }: GraphResumeEvent): void {
    guarded('A LangChain run', () => frames.get(runId)?.graph?.resumed());
  }

  private start(
    { runnable, runId, parentId, metadata, name, chain }: Announced,
    open: (start: RunStart) => Frame,
  ): void {
    // LangChain names no parent for a call with its own `callbacks`.
    const callerId = this.takeCaller(chain);
    guarded('A LangChain run', () => {
      if (frames.get(runId)) return;
      const parent = frames.nearest(parentId ?? callerId, metadata);
      const source = parent?.activity.source ?? this.source;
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
  if (!closed && frame.kind !== 'spanless') frame.activity.end({ status: 'incomplete' });
}
