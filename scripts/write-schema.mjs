import { writeFileSync } from 'node:fs';
import { buildSync } from 'esbuild';

const { outputFiles } = buildSync({
  entryPoints: ['src/core/events/json-schema.ts'],
  bundle: true,
  format: 'esm',
  write: false,
});
const { eventJsonSchema } = await import(
  `data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString('base64')}`
);
writeFileSync('schema/agent-event.schema.json', `${JSON.stringify(eventJsonSchema(), null, 2)}\n`);
