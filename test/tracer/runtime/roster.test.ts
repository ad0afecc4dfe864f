import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Roster } from '../../../src/tracer/runtime/roster.js';

test('a roster behaves as a Set does, even if an item is removed twice', () => {
  const check = (steps) => {
    const roster = new Roster();
    const set = new Set();
    const places = [];
    for (const [adds, which] of steps) {
      if (adds) {
        set.add(places.length);
        places.push(roster.add(places.length));
      } else {
        set.delete(which);
        roster.remove(places[which]);
      }
      const items = [...set];
      expect([roster.items(), roster.size, roster.first, roster.last]).toEqual([
        items,
        set.size,
        items[0],
        items.at(-1),
      ]);
    }
  };
  fc.assert(fc.property(fc.array(fc.tuple(fc.boolean(), fc.nat(8)), { maxLength: 30, size: 'max' }), check), {
    seed: 3,
  });
});
