import { GenAi, Spanledger } from '../../core/events/attributes.js';
import { Activity, type Ending, type SpanOwner, type Start } from './activity.js';

export type Integration = 'library' | 'script' | 'service' | 'agent';

export interface ToolRequest {
  /** Default: `function`. */
  type?: string;
  /** Default: `library`. */
  integration?: Integration;
  callId?: string;
  /** Pass JSON text through `parseArguments` first. */
  input?: unknown;
}

/** One call to a tool. Ended at its `startMillis`, it has no `latency_ms`. */
export class ToolSpan extends Activity {
  constructor(owner: SpanOwner, start: Start & ToolRequest & { name: string }) {
    const operation = 'execute_tool';
    super(owner, { name: `${operation} ${start.name}`, kind: 'tool', operation, event: 'tool.call' }, start);
    this.set(GenAi.toolName, start.name);
    this.setRequest(start);
  }

  /** For frameworks that tell what was asked only later. */
  setRequest({ type, integration, callId, input }: ToolRequest): void {
    this.set(GenAi.toolType, type);
    this.set(Spanledger.toolIntegration, integration);
    this.set(GenAi.toolCallId, callId);
    this.setContent(GenAi.toolArguments, input);
  }

  override end(ending: Ending & { output?: unknown } = {}): void {
    this.setContent(GenAi.toolResult, ending.output);
    super.end(ending);
  }
}
