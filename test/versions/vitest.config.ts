import { defineConfig } from 'vitest/config';
import project from '../../vitest.config.js';

export default defineConfig({
  ...project,
  test: {
    ...project.test,
    include: ['test/adapters/**/*.test.ts'],
    globalSetup: [],
    setupFiles: 'test/versions/record-loaded.ts',
    maxWorkers: 1,
  },
});
