import { run } from '@openai/agents';
import { expect, test, vi } from 'vitest';
import './endings.test.js';
import './unmarked-endings.test.js';

// Every test of endings runs again, with the adapter and the application on a minified SDK.
vi.mock('@openai/agents', async () => ({ ...(await (await import('./minified-sdk.js')).minifiedSdk())() }));

test('the SDK under test is minified', () => {
  expect(run.name).not.toBe('run');
});
