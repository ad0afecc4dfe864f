import { defineConfig } from 'vitest/config';

const source = (path: string) => new URL(`src/${path}`, import.meta.url).pathname;

export default defineConfig({
  resolve: {
    // Examples import the package by name; tests run them on the source.
    alias: [
      { find: /^spanledger$/, replacement: source('index.ts') },
      { find: /^spanledger\/evals$/, replacement: source('evals/index.ts') },
      { find: /^spanledger\/(.+)$/, replacement: source('adapters/$1/index.ts') },
    ],
  },
  test: {
    include: ['test/**/*.test.ts'],
    // These have commands of their own, since they need Go, Chromium or another Node.
    exclude: ['**/node_modules/**', 'test/{stack,ui,install,vercel-ai}/**'],
    // The examples' tests run the built package.
    globalSetup: 'test/support/setup.ts',
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
