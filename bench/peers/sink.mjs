// An OTLP receiver, in a process of its own, that counts spans and bytes for each path.
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import protobuf from 'protobufjs';

const Request = protobuf
  .parse(`syntax = "proto3";
    message Request { repeated Resource resource_spans = 1; }
    message Resource { repeated Scope scope_spans = 2; }
    message Scope { repeated bytes spans = 2; }`)
  .root.lookupType('Request');
const totals = {};

const server = createServer(async (request, response) => {
  const body = await buffer(request);
  const type = request.headers['content-type'];
  const { resourceSpans } = type.includes('json') ? JSON.parse(body) : Request.decode(body);
  totals[request.url] ??= { spans: 0, bytes: 0 };
  totals[request.url].bytes += body.length;
  for (const { spans } of resourceSpans.flatMap(({ scopeSpans }) => scopeSpans))
    totals[request.url].spans += spans.length;
  response.writeHead(200, { 'content-type': type }).end(type.includes('json') ? '{}' : '');
});
server.keepAliveTimeout = 600_000;
server.listen(0, '127.0.0.1', () => process.send(`http://127.0.0.1:${server.address().port}`));
process.on('message', (path) => {
  process.send(totals[path] ?? { spans: 0, bytes: 0 });
  delete totals[path];
});
process.on('disconnect', () => process.exit());
