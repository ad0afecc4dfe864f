import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { LiveStore, type LiveStoreOptions } from '../ledger/store/live-store.js';
import { Gate } from './access/gate.js';
import { readTokensFile } from './access/tokens-file.js';
import { isLoopback, urlHost } from './guard.js';
import { createListener } from './routes.js';

const REQUEST_TIMEOUT_MILLIS = 60_000;

interface InspectorOptions extends Omit<LiveStoreOptions, 'onWarning'> {
  /** 0 takes a free port. */
  port: number;
  /** Default: 127.0.0.1. */
  host?: string;
  /** Names that the Host header may have, besides the server's own. */
  allowHosts?: string[];
  /** The path of a tokens file. Without one, every caller may send and read everything. */
  tokens?: string;
  /** Lets a server without tokens listen beyond loopback. */
  allowAnonymous?: boolean;
  /** Told of bad lines in files and of refused requests. The text may hold control characters. */
  onWarning?: (message: string) => void;
}

interface RunningInspector {
  /** The page, without a final slash. Traces go to `${url}/v1/traces`. */
  url: string;
  store: LiveStore;
  close(): Promise<void>;
}

/** A large index may still be catching up when this resolves. Rejects if the port, the folder or a path cannot be used. */
export async function startInspector(options: InspectorOptions): Promise<RunningInspector> {
  const { port, host = '127.0.0.1', allowHosts = [], onWarning = () => {} } = options;
  const gate = new Gate(options.tokens === undefined ? undefined : readTokensFile(options.tokens));
  if (gate.isOpen && !isLoopback(host) && !options.allowAnonymous) {
    throw new Error(`Whoever can reach ${host} could read and add traces. Pass --tokens FILE, or --allow-anonymous`);
  }
  const store = await LiveStore.open({ ...options, onWarning });
  const ownNames = [host, ...allowHosts].map(urlHost);
  const listener = createListener({ ownNames, store, gate });
  const server = createServer({ requestTimeout: REQUEST_TIMEOUT_MILLIS }, listener);

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
    await store.close();
  }

  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    await close();
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    const message = `Port ${port} is in use, perhaps by a collector or another spanledger serve; choose one with --port`;
    throw Object.assign(new Error(message, { cause: error }), { code: 'EADDRINUSE' });
  }
  const bound = server.address() as AddressInfo;
  const everywhere = bound.address === '0.0.0.0' || bound.address === '::';
  return { url: `http://${everywhere ? '127.0.0.1' : urlHost(host)}:${bound.port}`, store, close };
}
