// Preloaded: a fetch to any other host is printed and answered here, so that nothing leaves the machine.
const { fetch } = globalThis;

globalThis.fetch = async (input, init) => {
  const url = new URL(input.url ?? input);
  if (url.hostname === '127.0.0.1') return fetch(input, init);
  console.error(`Held back: ${url.origin}${url.pathname}`);
  return new Response(null, { status: 204 });
};
