/** Each product with its return period in days, which the model is told in its prompt. */
export const RETURN_DAYS = {
  shoes: 30,
  laptops: 14,
  books: 60,
  chairs: 45,
  phones: 14,
  coats: 30,
  lamps: 21,
  tents: 90,
  watches: 28,
  bicycles: 100,
};

export const cases = Object.entries(RETURN_DAYS).flatMap(([product, days]) => [
  { id: `${product}-return`, input: `How long do I have to return ${product}?`, expected: `${days} days` },
  {
    id: `${product}-gift`,
    input: `I got ${product} as a gift. Until when can I send them back?`,
    expected: `${days} days`,
  },
]);
