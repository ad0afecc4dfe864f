import type { IncomingMessage } from 'node:http';
import { Refusal } from './refusal.js';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];
const HOST = /^(\[[0-9a-f:.]+\]|[\w.-]+)(:\d{1,5})?$/;

/** An address as a URL spells it. */
export function urlHost(address: string): string {
  const plain = address.toLowerCase().replace(/^::ffff:(?=\d+\.)/, '');
  return plain.includes(':') && !plain.startsWith('[') ? `[${plain}]` : plain;
}

export const isLoopback = (address: string): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(urlHost(address));

/**
 * Keeps web pages out. Any site can make a browser send to this port, which the Origin gives away, or point its own
 * name at this address, which the Host gives away. The port is not compared, so that forwarding it works.
 */
export function callerRefusal({ headers, socket }: IncomingMessage, ownNames: readonly string[]): Refusal | undefined {
  const host = headers.host?.toLowerCase() ?? '';
  const name = HOST.exec(host)?.[1];
  if (!name || !(LOOPBACK.includes(name) || ownNames.includes(name) || name === urlHost(socket.localAddress ?? ''))) {
    return new Refusal(403, 'The Host header does not name this server. To allow another name, pass --allow-host NAME');
  }
  const origin = headers.origin?.toLowerCase();
  if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`) {
    return new Refusal(403, 'The Origin header names another site, and requests from other sites are refused');
  }
  return undefined;
}
