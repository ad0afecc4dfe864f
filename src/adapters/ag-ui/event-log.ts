import type { AGUIEvent } from '@ag-ui/client';
import type { JsonObject } from '../../core/json/json.js';
import { toJson } from '../../core/json/snapshot.js';
import { withoutBinary } from '../../core/privacy/binary.js';
import type { ContentCapture } from '../../core/privacy/content.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import { withoutMetadata } from './messages.js';

const MAX_ENTRIES = 1000;
const MAX_BYTES = 256 * 1024;
// Room for the brackets and the note that the log was cut.
const RESERVED_BYTES = 64;

/** An entry whose `delta` is still growing. */
type Joined = JsonObject & { delta: string };

/** A run's events as the inspector shows them: timed, with deltas joined, and bounded. */
export class EventLog {
  readonly #content: ContentCapture;
  readonly #entries: JsonObject[] = [];
  /** By event type, then by message or call id. Null for one that came when the log was full. */
  readonly #joining = new Map<string, Map<string, Joined | null>>();
  readonly #joined = new Set<JsonObject>();
  readonly #maxBytes: number;
  #bytes = 0;
  #omitted = 0;

  constructor(content: ContentCapture) {
    this.#content = content;
    this.#maxBytes = Math.min(MAX_BYTES, content.maxBytes) - RESERVED_BYTES;
  }

  add(event: AGUIEvent): void {
    switch (event.type) {
      case 'TEXT_MESSAGE_CONTENT':
      case 'REASONING_MESSAGE_CONTENT':
        this.#join(event, event.messageId, event.delta);
        return;
      case 'TOOL_CALL_ARGS':
        this.#join(event, event.toolCallId, event.delta);
        return;
      case 'TOOL_CALL_START':
        this.#joining.get('TOOL_CALL_ARGS')?.delete(event.toolCallId);
        break;
      case 'RAW': {
        // Some servers send one with every token.
        const last = this.#entries.at(-1);
        if (last?.type !== 'RAW' || last.source !== event.source) break;
        last.count = ((last.count as number | undefined) ?? 1) + 1;
        return;
      }
    }
    const terminal = event.type === 'RUN_FINISHED' || event.type === 'RUN_ERROR';
    const entry = terminal || this.#entries.length < MAX_ENTRIES ? this.#entryFor(event) : undefined;
    // Half the room is left for the text, whose size is known only at the end.
    if (entry && this.#admit(entry, terminal ? this.#maxBytes : this.#maxBytes / 2)) this.#entries.push(entry);
    else this.#omitted++;
  }

  /** Entries are left out whole, because half a secret would slip past a redactor. Call it once. */
  finish(): JsonObject[] {
    const kept: JsonObject[] = [];
    for (let entry of this.#entries) {
      if (this.#joined.has(entry)) {
        entry = withoutBinary(entry) as JsonObject;
        if (!this.#admit(entry, this.#maxBytes)) {
          this.#omitted++;
          continue;
        }
      }
      kept.push(entry);
    }
    return this.#omitted > 0 ? [...kept, { type: 'SHORTENED', omitted: this.#omitted }] : kept;
  }

  #join(event: AGUIEvent, id: string, delta: string): void {
    const byId = this.#joining.get(event.type) ?? new Map<string, Joined | null>();
    const known = byId.get(id);
    if (known) known.delta += delta;
    if (known !== undefined) return;
    const entry = this.#entries.length < MAX_ENTRIES ? ({ ...this.#entryFor(event), delta } as Joined) : null;
    this.#joining.set(event.type, byId.set(id, entry));
    if (entry) {
      this.#entries.push(entry);
      this.#joined.add(entry);
    } else this.#omitted++;
  }

  #admit(entry: JsonObject, maxBytes: number): boolean {
    // A RAW entry's count is added later.
    const bytes = this.#bytes + Buffer.byteLength(JSON.stringify(entry)) + (entry.type === 'RAW' ? 20 : 1);
    if (bytes <= maxBytes) this.#bytes = bytes;
    return bytes <= maxBytes;
  }

  #entryFor(event: AGUIEvent): JsonObject {
    // What a server passes through from its framework can hold its keys and headers.
    const withheld = { rawEvent: undefined, metadata: undefined };
    const entry = { ...event, ...withheld, ...this.#replacedFields(event), at: nowMillis() };
    return withoutBinary(toJson(entry)) as JsonObject;
  }

  #replacedFields(event: AGUIEvent): object | undefined {
    const { redacts } = this.#content;
    // Under a path, a value has lost the field name by which a redactor would know it.
    const pathsOnly = (patch: object[]): object[] => patch.map((operation) => ({ ...operation, value: undefined }));
    switch (event.type) {
      case 'RUN_STARTED':
        return { input: undefined };
      case 'RAW':
        return { event: undefined };
      case 'MESSAGES_SNAPSHOT':
        return { messages: event.messages.map(withoutMetadata) };
      case 'STATE_DELTA':
        return redacts ? { delta: pathsOnly(event.delta) } : undefined;
      case 'ACTIVITY_DELTA':
        return redacts ? { patch: pathsOnly(event.patch) } : undefined;
      default:
        return undefined;
    }
  }
}
