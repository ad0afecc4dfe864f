import { appendFileSync, readFileSync } from 'node:fs';
import { Session } from 'node:inspector';
import { afterAll } from 'vitest';

const PACKAGE_FOLDER = /^file:.*\/node_modules\/(@[^/]+\/)?[^/.][^/]*\//;

// V8 tells a new debugger of every script that it has loaded, whether by import or by require.
afterAll(() => {
  const folders = new Set<string>();
  const session = new Session();
  session.connect();
  session.on('Debugger.scriptParsed', ({ params }) => folders.add(PACKAGE_FOLDER.exec(params.url)?.[0]));
  session.post('Debugger.enable');
  session.disconnect();
  folders.delete(undefined);
  for (const folder of folders) {
    const { name, version } = JSON.parse(readFileSync(new URL('package.json', folder), 'utf8'));
    appendFileSync('loaded.txt', `${name}@${version}\n`);
  }
});
