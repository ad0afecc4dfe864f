// Stands before a receiver and fails a fifth of the requests, some of them after passing them on.
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { seeded } from './random.mjs';

const random = seeded(7);
let failures = 0;

const server = createServer(async (request, response) => {
  const body = await buffer(request).catch(() => undefined);
  const fate = random(25);
  if (fate < 5) failures++;
  if (!body || fate === 0) return request.socket.destroy();
  if (fate < 4) return response.writeHead([429, 500, 503][fate - 1]).end();
  const answer = await fetch(process.argv[2], {
    method: 'POST',
    body,
    headers: { 'content-type': request.headers['content-type'] },
  });
  await answer.arrayBuffer();
  if (fate === 4) request.socket.destroy();
  else response.writeHead(answer.status).end();
});
server.listen(0, '127.0.0.1', () => process.send(`http://127.0.0.1:${server.address().port}/v1/traces`));
process.on('message', () => process.send(failures));
process.on('disconnect', () => process.exit());
