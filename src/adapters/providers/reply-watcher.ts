import { fieldsOf } from '../../core/genai/formats/fields.js';
import type { Reply } from '../../core/genai/formats/format.js';
import { withCountedTokens } from '../../core/genai/formats/invoke-model.js';
import type { Ending } from '../../tracer/recorder/activity.js';
import type { Outgoing, SentRequest } from '../../tracer/recorder/sent-request.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { noteBackground } from './background.js';
import { type BodyReader, eventReader, frameReader, jsonReader, opaqueReader } from './body-readers.js';
import { type BodyListener, watchResponse } from './watch-response.js';

interface Exchange {
  request: SentRequest;
  outgoing: Outgoing;
  signal: AbortSignal | null | undefined;
  onUnreadable(): void;
}

/** Ends a request once the caller has read its reply, or has left it and every clone of it. */
export function watchReply(response: Response, { request, outgoing, signal, onUnreadable }: Exchange): void {
  const { headers } = response;
  const type = headers.get('content-type')?.toLowerCase() ?? '';
  const opaque = /json|event-?stream/.test(type) ? undefined : outgoing.format.readOpaque?.(outgoing.body);
  const mayBeStream = !opaque && !type.includes('json') && fieldsOf(outgoing.body).stream === true;
  const isStream = mayBeStream || /event-?stream/.test(type);
  const newReader = type.includes('amazon.eventstream') ? frameReader : isStream ? eventReader : jsonReader;
  const isBedrock = headers.has('x-amzn-requestid');
  let copies = 0;
  let done = false;
  /** The copy that has been read furthest. */
  let lead: { length: number; reply(): Reply } | undefined;

  function finish(end: () => void): void {
    signal?.removeEventListener('abort', onAbort);
    guarded('A model call', end);
    guarded('A model call', () => noteBackground(request, outgoing));
  }

  function cutOff(ending: Ending): void {
    if (!done) finish(() => request.endStream(ending, lead?.reply()));
  }

  function onAbort(): void {
    cutOff({ status: 'cancelled' });
  }

  function finishRead(reply: Reply): void {
    done = true;
    const unreadable = !(reply.usage ?? reply.finishReasons ?? reply.id ?? reply.model ?? reply.error);
    if (unreadable && outgoing.format.operation === 'chat') onUnreadable();
    if (isStream) request.endStream({}, reply);
    else request.end(reply);
  }

  function listen(): BodyListener {
    let reader: BodyReader | undefined = opaque ? opaqueReader(opaque) : newReader(outgoing.format, request.content);
    let left = false;
    const read = reader.reply;
    const reply = isBedrock ? () => withCountedTokens(read(), (name) => headers.get(name)) : read;
    const copy = { length: 0, reply };
    const attempt = (work: (reader: BodyReader) => void): void => {
      try {
        if (reader && !done) work(reader);
      } catch {
        // The error may quote the reply.
        reader = undefined;
        onUnreadable();
      }
    };
    copies++;
    return {
      chunk(piece) {
        copy.length += piece?.length;
        if (!lead || copy.length > lead.length) lead = copy;
        if (isStream && !done) request.streaming(lead.reply);
        attempt((body) => body.add(piece));
      },
      end(parsed) {
        attempt((body) => body.end(parsed));
        if (!done) finish(() => finishRead(reply()));
      },
      fail(error) {
        // `json()` was given something else.
        if ((error as Error | undefined)?.name === 'SyntaxError') onUnreadable();
        cutOff(signal?.aborted ? { status: 'cancelled' } : { error });
      },
      cancel() {
        if (!left && --copies === 0) cutOff({ status: 'cancelled' });
        left = true;
      },
    };
  }

  watchResponse(response, listen);
  if (signal?.aborted) onAbort();
  else signal?.addEventListener('abort', onAbort);
}
