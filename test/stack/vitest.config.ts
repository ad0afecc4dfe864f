import { defineConfig } from 'vitest/config';
import root from '../../vitest.config.js';

export default defineConfig({
  resolve: root.resolve,
  test: {
    include: ['test/stack/*.test.ts'],
    globalSetup: 'test/stack/binaries.mjs',
    fileParallelism: false,
    testTimeout: 180_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000, interval: 200 } },
  },
});
