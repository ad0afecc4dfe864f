import { expect, test } from 'vitest';
import { call, cliJson, line, span } from '../../cli/helpers.js';

const timeOf = (day, minute) => `2026-03-0${day}T12:${String(minute).padStart(2, '0')}:00Z`;
const own = (org) => ({ 'spanledger.org_id': org, 'spanledger.call.writer': `writer of ${org}` });

/** Calls 1 to 4 end on the first day and 5 to 8 on the second, each at the minute of its number. */
const dayOf = (number) => Math.ceil(number / 4);
const calls = (numbers, org = 'acme') =>
  numbers.map((number) =>
    call({ ...own(org), 'spanledger.call.number': number }, { time: timeOf(dayOf(number), number) }),
  );

function range(first, last) {
  const numbers = { 'spanledger.call.first': first, 'spanledger.call.last': last };
  const times = {
    time: timeOf(dayOf(last), last),
    startTimeUnixNano: `${Date.parse(timeOf(dayOf(first), first))}000000`,
  };
  return span({ 'spanledger.kind': 'call_range', 'spanledger.event_types': [], ...own('acme'), ...numbers }, times);
}

const ranges = [range(1, 4), range(5, 8)];

test.each([
  ['none', [...calls([1, 2, 3, 4, 5, 6, 7, 8]), ...ranges], [], 0],
  ['the first, the last and some around midnight', [...calls([2, 3, 7]), ...ranges], [], 5],
  ['all', ranges, [], 8],
  ['one whose range was lost too', calls([1, 2, 4]), [], 1],
  ['one that both its neighbours and its range tell of', [...calls([1, 2, 4]), ranges[0]], [], 1],
  ['only those of the days asked for', [...calls([2, 3, 7]), ...ranges], ['--from', '2026-03-02'], 3],
  ['none in part of a day', [...calls([1, 3, 4]), ranges[0]], ['--from', timeOf(1, 3)], 0],
  ['none of another tenant', [...calls([1]), ranges[0], ...calls([1], 'globex')], ['--org', 'globex'], 0],
  ['none where earlier days are gone', [...calls([5, 6, 7, 8]), ranges[1]], [], 0],
  ['none where a day between is not read', calls([3, 4, 9, 10]), [], 0],
  ['none without numbers', [call()], [], 0],
])('missing calls: %s', async (_, spans, args, missing) => {
  const { status, missing_calls, err } = await cliJson(['report', ...args], line(...spans).repeat(2));
  expect([status, missing_calls]).toEqual(missing ? [1, [{ org: 'acme', calls: missing }]] : [0, []]);
  expect(err.includes(`${missing} call(s) of tenant "acme"`)).toBe(missing > 0);
});
