import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';

/** Bundles and minifies the real SDK, and returns a function that loads that copy once. */
export async function minifiedSdk() {
  const folder = mkdtempSync(join(tmpdir(), 'minified-sdk-'));
  const outfile = join(folder, 'sdk.cjs');
  const stdin = { contents: "export * from '@openai/agents';", resolveDir: import.meta.dirname };
  await build({ stdin, outfile, bundle: true, minify: true, platform: 'node', logLevel: 'error' });
  return () => {
    const sdk = createRequire(import.meta.url)(outfile);
    rmSync(folder, { recursive: true });
    return sdk;
  };
}
