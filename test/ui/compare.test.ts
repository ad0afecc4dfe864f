import { expect, test } from 'vitest';
import { runSpan, scoreSpan, serve } from '../server/support.js';
import { containing, expectText, expectTexts, follow, useBrowser } from './support.js';

const open = useBrowser();
const NEW = '<b>new</b>';

test('two values of a label are set side by side, and a case that fell leads to its run', async () => {
  const { url, post } = await serve();
  const runs = ['old', NEW].flatMap((version, side) =>
    [1, 2, 3, 4, 5, 6].flatMap((id) => {
      const own = { trace: 10 * side + id, 'spanledger.label.version': version, 'spanledger.label.case': `case-${id}` };
      return [
        runSpan({ ...own, id: 1 }),
        scoreSpan({ ...own, id: 2, parent: 1, judge: 'good', score: side ? 0.25 : 0.75 }),
      ];
    }),
  );
  await post(...runs);
  const page = await open(`${url}/compare?key=version`);
  await page.getByLabel('Baseline').fill('old');
  await page.getByLabel('Candidate').fill('nwe');
  await expectText(page.getByRole('main')).toContain(`its values are "${NEW}", "old"`);

  await page.getByLabel('Candidate').fill(NEW);
  const figures = page.getByRole('region', { name: 'Figures' });
  await expectText(page.getByRole('note')).toContain('is worse beyond its interval');
  await expectText(figures.locator('thead')).toContain(`old ${NEW} Difference`);
  await expectTexts(figures.locator('tbody tr')).toEqual(
    containing('0.750 0.250 -0.500', 'Failure rate', 'Cost a run', 'Latency'),
  );
  await follow(page, 'case-1');
  expect(page.url()).toContain(`/runs/${'b'.padStart(32, '0')}/`);
});
