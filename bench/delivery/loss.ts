import { bundleApp, openStage, scenarios } from '../../test/tracer/export/scenarios.js';

async function main() {
  const app = bundleApp(__dirname);
  console.log('| What happens | Spans made | Stock: arrived | spanledger: arrived |\n|---|--:|--:|--:|');
  for (const [name, play] of Object.entries(scenarios({ outageSeconds: 20, retryAfterSeconds: 15 }))) {
    const [stock, ours] = await Promise.all(
      ['stock', 'spanledger'].map(async (pipeline) => {
        const stage = await openStage({ app, pipeline, patienceMillis: 25_000 });
        await play(stage);
        return stage.finish().finally(() => stage.close());
      }),
    );
    const cells = [ours.made, stock.arrived, ours.arrived].map((count) => count.toLocaleString('en'));
    console.log(`| ${name} | ${cells.join(' | ')} |`);
  }
}

void main();
