import { defineConfig } from 'vitest/config';
import { entryPoints } from './scripts/entry-points.mjs';

export default defineConfig({
  resolve: {
    // Examples import the package by name; tests run them on the source.
    alias: entryPoints.map(({ specifier, source }) => ({
      find: new RegExp(`^${specifier}$`),
      replacement: new URL(source, import.meta.url).pathname,
    })),
  },
  test: {
    include: ['test/**/*.test.ts'],
    // These have commands of their own, since they need Go, Chromium or another Node.
    exclude: ['**/node_modules/**', 'test/{stack,ui,install,vercel-ai,clients}/**'],
    // The examples' tests run the built package.
    globalSetup: 'test/support/setup.ts',
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
