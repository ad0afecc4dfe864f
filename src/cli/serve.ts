import { once } from 'node:events';
import { startInspector } from '../server/server.js';
import { Status } from './status.js';
import { printable, type Terminal } from './terminal.js';

const MAX_WARNINGS_A_MINUTE = 20;

interface ServeOptions {
  port: number;
  host: string;
  dataDir: string;
  allowHost?: string[];
}

/** Runs until SIGINT or SIGTERM. */
export async function serve(open: string[], options: ServeOptions, terminal: Terminal): Promise<number> {
  const { port, host, dataDir, allowHost: allowHosts } = options;
  const { url, close } = await startInspector({
    port,
    host,
    dataDir,
    open,
    allowHosts,
    onWarning: throttledWarnings(terminal),
    onBytes: terminal.progress(),
  });
  terminal.endProgress();
  const stopped = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
  try {
    if (!/^(localhost|127\.[\d.]+|::1)$/.test(host)) {
      terminal.tell('warning', `There is no login: whoever can reach ${host} can read and add traces`);
    }
    await terminal.write(`Inspector:  ${url}\nOTLP/HTTP:  ${url}/v1/traces\nStored in:  ${printable(dataDir)}\n`);
    await stopped;
  } finally {
    await close();
  }
  return Status.ok;
}

/** A sender that keeps failing must not flood the terminal. */
function throttledWarnings(terminal: Terminal): (message: string) => void {
  let minute = 0;
  let count = 0;
  return (message) => {
    const now = Math.floor(performance.now() / 60_000);
    count = now === minute ? count + 1 : 1;
    minute = now;
    if (count <= MAX_WARNINGS_A_MINUTE) terminal.tell('warning', message);
    else if (count === MAX_WARNINGS_A_MINUTE + 1) terminal.tell('warning', 'No more warnings are shown this minute');
  };
}
