// Stands before a receiver and fails a fifth of the requests, some of them after passing them on.
// It is also down for three seconds in every eight, so that the spool fills.
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { seeded } from './random.mjs';

const random = seeded(7);
let failures = 0;

const server = createServer(async (request, response) => {
  const body = await buffer(request).catch(() => undefined);
  const fate = performance.now() % 8000 < 3000 ? 3 : random(35);
  if (fate < 7) failures++;
  if (!body || fate === 0) return request.socket.destroy();
  if (fate < 5) return response.writeHead([429, 500, 503, 400][fate - 1]).end();
  if (fate === 5) return response.writeHead(200, { 'content-type': 'text/html' }).end('<title>Sign in</title>');
  const answer = await fetch(process.argv[2], {
    method: 'POST',
    body,
    headers: { 'content-type': request.headers['content-type'] },
  });
  await answer.arrayBuffer();
  if (fate === 6) request.socket.destroy();
  else response.writeHead(answer.status).end();
});
server.listen(0, '127.0.0.1', () => process.send(`http://127.0.0.1:${server.address().port}/v1/traces`));
process.on('message', () => process.send(failures));
process.on('disconnect', () => process.exit());
