import { tempFile } from '../../cli/helpers.js';
import { startServer } from '../receiver/helpers.js';

const GRANTS = {
  admin: 'send,read *',
  sender: 'send *',
  reader: 'read *',
  acme: 'send,read acme',
  zeta: 'send,read zeta',
};

export const tokenOf = (name) => `SECRET-${name}`.padEnd(20, '0');
export const bearer = (name) => ({ authorization: `Bearer ${tokenOf(name)}` });

/** A server with a token for each of `GRANTS`. */
export async function serveTeam(options = {}) {
  const lines = Object.entries(GRANTS).map(([name, grant]) => `${tokenOf(name)} ${grant}\n`);
  const server = await startServer({ tokens: tempFile(lines.join(''), 'tokens'), ...options });
  const ask = (name, path, query = {}) =>
    fetch(`${server.url}${path}?${new URLSearchParams(query)}`, { headers: bearer(name) });
  return {
    ...server,
    ask,
    get: async (name, path, query) => (await ask(name, `/api/${path}`, query)).json(),
    post: (name, spans, resource = {}) => {
      const attributes = Object.entries(resource).map(([key, stringValue]) => ({ key, value: { stringValue } }));
      const body = JSON.stringify({ resourceSpans: [{ resource: { attributes }, scopeSpans: [{ spans }] }] });
      return server.send(body, bearer(name));
    },
  };
}
