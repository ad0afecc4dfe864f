import { defineConfig } from 'vitest/config';

export default defineConfig({ test: { include: ['test/vercel-ai/*.test.ts'], testTimeout: 60_000 } });
