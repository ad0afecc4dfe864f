import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { OtlpSpan } from '../core/otlp/read-json.js';
import { Appender } from '../ledger/files/appender.js';
import { findFiles } from '../ledger/files/find.js';
import { readRequests } from '../ledger/files/read.js';
import type { StoredLine } from '../ledger/files/stored-line.js';
import { urlHost } from './guard.js';
import { createInspector } from './inspector.js';
import { createReceiver } from './receiver/receiver.js';
import { createListener } from './routes.js';

const REQUEST_TIMEOUT_MILLIS = 60_000;

interface InspectorOptions {
  /** 0 takes a free port. */
  port: number;
  /** Default: 127.0.0.1. */
  host?: string;
  /** Where requests are stored, and reopened from. */
  dataDir: string;
  /** Further files and folders to show. They are never written. */
  open?: string[];
  /** Names that the Host header may have, besides the server's own. */
  allowHosts?: string[];
  /** Told of bad lines in files and of refused requests. The text may hold control characters. */
  onWarning?: (message: string) => void;
  /** Told the size of each chunk that is read while files are reopened. */
  onBytes?: (count: number) => void;
}

interface RunningInspector {
  /** The page, without a final slash. Traces go to `${url}/v1/traces`. */
  url: string;
  close(): Promise<void>;
}

/** Resolves once the stored files have been read. Rejects if the port, the folder or a path cannot be used. */
export async function startInspector(options: InspectorOptions): Promise<RunningInspector> {
  const { port, host = '127.0.0.1', dataDir, open = [], allowHosts = [], onWarning = () => {}, onBytes } = options;
  const appender = new Appender(dataDir);
  const { files } = await findFiles([dataDir, ...open]);
  const ownNames = [host, ...allowHosts].map(urlHost);
  const inspector = createInspector();

  function show(spans: OtlpSpan[], line: StoredLine): void {
    try {
      inspector.add(spans, line);
    } catch (error) {
      // They are stored, so sending them again would not help.
      onWarning(`Stored spans could not be shown: ${(error as Error).message}`);
    }
  }
  const receive = createReceiver(appender, show);
  const listener = createListener({ ownNames, receive, inspector: inspector.routes, onWarning });
  const server = createServer({ requestTimeout: REQUEST_TIMEOUT_MILLIS }, listener);

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
    appender.close();
  }

  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    await close();
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    const message = `Port ${port} is in use, perhaps by a collector or another spanledger serve; choose one with --port`;
    throw Object.assign(new Error(message, { cause: error }), { code: 'EADDRINUSE' });
  }
  for (const file of files) {
    for await (const request of readRequests(file, { onProblem: ({ message }) => onWarning(message), onBytes })) {
      show(request.spans, request.stored());
    }
  }
  const bound = server.address() as AddressInfo;
  const everywhere = bound.address === '0.0.0.0' || bound.address === '::';
  return { url: `http://${everywhere ? '127.0.0.1' : urlHost(host)}:${bound.port}`, close };
}
