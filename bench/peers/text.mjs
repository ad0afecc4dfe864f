const WORDS =
  'the order was shipped from our "north" depot on Monday, and should arrive within three days.\nRefunds take longer'.split(
    ' ',
  );

/** Prose of the given length, different for each seed, with the quotes and line breaks that JSON must escape. */
export function prose(length, seed) {
  let text = `${seed}:`;
  for (let state = seed + 1; text.length < length; state = (state * 48271) % 2147483647)
    text += ` ${WORDS[state % WORDS.length]}`;
  return Buffer.from(text.slice(0, length)).toString();
}

/** The conversation that a run starts with, and what its tool returns each time. */
export function scenario(size) {
  const large = size.startsWith('large');
  const streamed = size.endsWith('streamed');
  const messages = large
    ? Array.from({ length: 31 }, (_, index) => ({
        role: index % 2 ? 'assistant' : 'user',
        content: prose(2000, index),
      }))
    : [{ role: 'user', content: 'Where are my two orders?' }];
  const results = Array.from({ length: large ? 10 : 2 }, (_, index) => prose(large ? 8000 : 60, 100 + index));
  return { messages, results, answer: prose(large && streamed ? 2000 : 200, 999), streamed };
}

/** A `fetch` that gives the replies in turn, over and over, each with a new id. */
export function replay(replies) {
  const bodies = replies.map((reply) => JSON.stringify(reply).slice(1));
  let calls = 0;
  return async () =>
    new Response(`{"id":"reply_${calls}",${bodies[calls++ % bodies.length]}`, {
      headers: { 'content-type': 'application/json' },
    });
}

/** The same for streams. Each reply is a list of events, in which `REPLY_ID` stands for its id. */
export function replayStreams(replies) {
  const bodies = replies.map((events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
  let calls = 0;
  return async () =>
    new Response(bodies[calls % bodies.length].replaceAll('REPLY_ID', `reply_${calls++}`), {
      headers: { 'content-type': 'text/event-stream' },
    });
}

/** One reply whose events arrive one at a time, as a model's do. OpenAI's client is quadratic in the events of a piece. */
export function replayEventByEvent(events) {
  const pieces = events.map((event) => Buffer.from(`data: ${JSON.stringify(event)}\n\n`));
  const places = pieces.map((piece) => piece.indexOf('REPLY_ID'));
  let calls = 0;
  return async () => {
    const id = Buffer.from(String(calls++).padStart('REPLY_ID'.length, 'r'));
    let next = 0;
    const pull = (controller) => {
      if (next === pieces.length) return controller.close();
      const piece = Buffer.from(pieces[next]);
      piece.set(id, places[next++]);
      controller.enqueue(piece);
    };
    return new Response(new ReadableStream({ pull }), { headers: { 'content-type': 'text/event-stream' } });
  };
}

/** A text in the pieces that a model streams. */
export const tokensOf = (text) => text.match(/.{1,4}/gs);
