// Watches a body as the caller reads it. The caller keeps fetch's own Response and stream, whose reading methods are
// wrapped: a new Response would lose `url`, `type` and the like, and a second stream would cost time for each chunk.

import { sideTable } from '../../tracer/runtime/short-lived.js';

/** Hears of one reading of a body. None of its methods throws. */
export interface BodyListener {
  chunk(piece: Uint8Array | string): void;
  /** The body's end. `parsed` is given in place of chunks by `json()`. */
  end(parsed?: unknown): void;
  fail(error: unknown): void;
  cancel(): void;
}

// biome-ignore lint/suspicious/noExplicitAny: the wrapped methods have every signature
type Method = (...args: any[]) => any;
type Step = { done?: boolean; value?: Uint8Array };

const bodyGetters = sideTable<object, () => ReadableStream | null>();
/** One getter for all responses: with a new one for each, a small call takes 5% more CPU on Node 20. */
const BODY = {
  get(this: Response) {
    return bodyGetters.get(this)?.();
  },
  configurable: true,
};

/** `listen` is called for the response, and again for each clone. */
export function watchResponse(response: Response, listen: () => BodyListener): void {
  const listener = listen();
  // Native methods read through the stream's public ones, which must then not tell of the same bytes again.
  let watched: ReadableStream | null | undefined;
  const whole = (hear: (value: never) => unknown) => (read: Method) => () => {
    // This attempt fails, and takes nothing from the reading that is under way.
    if (response.bodyUsed || watched?.locked) return read();
    watched = undefined;
    return heard(read(), hear, listener);
  };
  const asChunk = (piece: Uint8Array | string): void => {
    listener.chunk(piece);
    listener.end();
  };

  wrap(response, 'json', whole(listener.end.bind(listener)));
  wrap(response, 'text', whole(asChunk));
  wrap(response, 'bytes', whole(asChunk));
  wrap(
    response,
    'arrayBuffer',
    whole((buffer: ArrayBuffer) => asChunk(new Uint8Array(buffer))),
  );
  wrap(
    response,
    'blob',
    whole((blob: Blob) => blob.text().then(asChunk, () => listener.end())),
  );
  wrap(response, 'clone', (clone) => () => {
    if (!watched?.locked && !response.bodyUsed) watched = undefined;
    const copy = clone();
    watchResponse(copy, listen);
    return copy;
  });

  const own = Object.getOwnPropertyDescriptor(response, 'body');
  const holder = own ? Object.defineProperty({}, 'body', own) : Object.getPrototypeOf(response);
  const bodyOf = bodyGetters.get(response) ?? (() => Reflect.get(holder, 'body', response));
  let wrapped: ReadableStream | undefined;
  bodyGetters.set(response, () => {
    const stream: ReadableStream | null = bodyOf();
    if (stream && stream !== wrapped) {
      wrapped = watched = stream;
      watchStream(stream, listener, () => watched === stream);
    }
    return stream;
  });
  Object.defineProperty(response, 'body', BODY);
}

function watchStream(stream: ReadableStream, listener: BodyListener, isWatched: () => boolean): void {
  const step = ({ done, value }: Step): void => (done ? listener.end() : listener.chunk(value as Uint8Array));
  const reading =
    (read: Method) =>
    (...args: unknown[]) =>
      heard(read(...args), step, listener);
  const cancelling = (cancel: Method) => (reason?: unknown) => {
    listener.cancel();
    return cancel(reason);
  };
  const whileWatched = (name: PropertyKey, change: (native: Method) => Method): void =>
    wrap(
      stream,
      name,
      (native) =>
        (...args) =>
          (isWatched() && !stream.locked ? change(native) : native)(...args),
    );

  whileWatched('cancel', cancelling);
  whileWatched('getReader', (getReader) => (options) => {
    const reader = getReader(options);
    wrap(reader, 'read', reading);
    wrap(reader, 'cancel', cancelling);
    // @google/genai leaves a stream by letting go of it.
    wrap(reader, 'releaseLock', (release) => () => {
      release();
      setImmediate(() => stream.locked || listener.cancel());
    });
    return reader;
  });
  for (const name of [Symbol.asyncIterator, 'values']) {
    whileWatched(name, (values) => (options) => {
      // Node's iterator makes its reader without `getReader`.
      const iterator = values(options);
      const watchedIterator = {
        next: reading(() => iterator.next()),
        return: (options?.preventCancel ? (leave: Method) => leave : cancelling)((value) => iterator.return(value)),
        [Symbol.asyncIterator]: () => watchedIterator,
      };
      return watchedIterator;
    });
  }
  for (const name of ['pipeTo', 'pipeThrough', 'tee'] as const) {
    whileWatched(
      name,
      () =>
        (...args) =>
          (relay(stream)[name] as Method)(...args),
    );
  }
}

/** Pipes read a stream from the inside, so they get another, which asks for a chunk only when it is asked. */
function relay(stream: ReadableStream): ReadableStream {
  const reader = stream.getReader();
  const pull = async (controller: ReadableStreamDefaultController): Promise<void> => {
    const { done, value } = await reader.read();
    if (done) controller.close();
    else controller.enqueue(value);
  };
  return new ReadableStream({ pull, cancel: (reason) => reader.cancel(reason) }, { highWaterMark: 0 });
}

/** The listener hears first, and the caller gets the same value or error. */
function heard<T>(promise: Promise<T>, hear: (value: never) => unknown, listener: BodyListener): Promise<T> {
  return promise.then(
    (value) => {
      hear(value as never);
      return value;
    },
    (error) => {
      listener.fail(error);
      throw error;
    },
  );
}

/** Wraps a method of this one object, if it has that method. */
function wrap(target: object, name: PropertyKey, change: (native: Method) => Method): void {
  const native = (target as Record<PropertyKey, Method | undefined>)[name];
  if (native)
    Object.defineProperty(target, name, { value: change(native.bind(target)), configurable: true, writable: true });
}
