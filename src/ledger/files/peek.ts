interface Peeked {
  head: Buffer;
  /** The whole stream, with its head. */
  chunks: AsyncIterable<Buffer>;
  close(): Promise<unknown>;
}

/** Looks at a stream's first bytes, at least `length` of them unless it ends or pauses after a line of JSON. */
export async function peek(source: AsyncIterable<Buffer>, length: number): Promise<Peeked> {
  const iterator = source[Symbol.asyncIterator]();
  const close = async () => iterator.return?.();
  let head = Buffer.alloc(0);
  while (head.length < length && !/^{".*}\r?\n$/.test(head.toString('latin1'))) {
    const { done, value } = await iterator.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  async function* all(): AsyncGenerator<Buffer> {
    try {
      for (let chunk: Buffer | undefined = head; chunk; chunk = (await iterator.next()).value) yield chunk;
    } finally {
      await close();
    }
  }
  return { head, chunks: all(), close };
}
