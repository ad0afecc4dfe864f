// A receiver in a process of its own, which only counts spans.
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import protobuf from 'protobufjs';

const request = protobuf
  .parse(`syntax = "proto3";
    message Request { repeated Resource resources = 1; }
    message Resource { repeated Scope scopes = 2; }
    message Scope { repeated bytes spans = 2; }`)
  .root.lookupType('Request');

let spans = 0;
const server = createServer(async (incoming, response) => {
  const { resources } = request.decode(await buffer(incoming));
  for (const scope of resources.flatMap((resource) => resource.scopes)) spans += scope.spans.length;
  response.end();
}).listen(0, '127.0.0.1', () => process.send(server.address().port));

process.on('message', () => process.send(spans)).on('disconnect', () => process.exit());
