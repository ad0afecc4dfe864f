import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { bundleApp, openStage } from '../tracer/export/scenarios.js';

/** A receiver and a spool for one test's own application, which may be started several times. */
export async function stageFor(entryPoint) {
  const folder = mkdtempSync(join(tmpdir(), 'spanledger-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const stage = await openStage({ app: bundleApp(folder, entryPoint) });
  onTestFinished(() => stage.close());
  return stage;
}
