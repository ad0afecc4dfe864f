import { setTimeout as sleep } from 'node:timers/promises';
import { bundleApp, openStage, scenarios } from '../../test/tracer/export/scenarios.js';

const STAGGER_MILLIS = 2000;

async function main() {
  const app = bundleApp(__dirname);
  const cases = Object.entries(scenarios({ outageSeconds: 20, retryAfterSeconds: 15 }));
  // Most of the time is spent waiting, so the cases overlap. They start one by one, or start-up would use up the waits.
  const rows = cases.map(async ([name, play], index) => {
    await sleep(index * STAGGER_MILLIS);
    const [stock, ours] = await Promise.all(
      ['stock', 'spanledger'].map(async (pipeline) => {
        const stage = await openStage({ app, pipeline, patienceMillis: 25_000 });
        await play(stage);
        return stage.finish().finally(() => stage.close());
      }),
    );
    const cells = [ours.made, stock.arrived, ours.arrived].map((count) => count.toLocaleString('en'));
    return `| ${name} | ${cells.join(' | ')} |`;
  });
  console.log('| What happens | Spans made | Stock: arrived | spanledger: arrived |\n|---|--:|--:|--:|');
  for (const row of rows) console.log(await row);
}

void main();
