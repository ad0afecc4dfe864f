/** The bars of a histogram of scores, for the query and for the page's links. The last one includes 1. */
export const BINS = Array.from({ length: 10 }, (_, bin) => ({
  min: bin / 10,
  below: bin < 9 ? (bin + 1) / 10 : undefined,
}));
