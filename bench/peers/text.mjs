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
  const large = size === 'large';
  const messages = large
    ? Array.from({ length: 31 }, (_, index) => ({
        role: index % 2 ? 'assistant' : 'user',
        content: prose(2000, index),
      }))
    : [{ role: 'user', content: 'Where are my two orders?' }];
  const results = Array.from({ length: large ? 10 : 2 }, (_, index) => prose(large ? 8000 : 60, 100 + index));
  return { messages, results, answer: prose(200, 999) };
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
