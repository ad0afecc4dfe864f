import { readFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { Refusal } from '../receiver/refusal.js';
import { send } from './respond.js';

const FILE_TYPES: ReadonlyMap<string, string> = new Map([
  ['/main.js', 'text/javascript'],
  ['/main.css', 'text/css'],
  ['/icon.svg', 'image/svg+xml'],
]);
const VIEWS = /^\/(?:$|(?:runs|bus|costs)(?:\/|$))/;

/** Serves the built page: its few files by name, and its HTML at the address of each view. */
export async function sendPageFile(folder: URL, path: string, response: ServerResponse): Promise<void> {
  const type = FILE_TYPES.get(path);
  if (!type && !VIEWS.test(path)) throw new Refusal(404, 'Nothing is served at this address');
  send(response, 200, type ?? 'text/html', await readFile(new URL(type ? `.${path}` : 'index.html', folder)));
}
