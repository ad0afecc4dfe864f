import { readFileSync } from 'node:fs';
import { GenAi } from '../events/attributes.js';
import { parseJson } from '../inspector/files/request.js';
import type { Reprice } from '../inspector/spend.js';
import { PriceBook, type Prices } from '../pricing/price-book.js';

export interface PriceFile {
  /** Prices the models that the file names. Other calls keep the price that was recorded. */
  reprice: Reprice;
  /** The file's models that no call has had so far. */
  unused: ReadonlySet<unknown>;
}

/** Reads JSON in the shape of the processor's `prices` option. Throws an error that names the file and the cause. */
export function readPrices(path: string): PriceFile {
  try {
    const prices = parseJson(readFileSync(path)) as Prices;
    const book = new PriceBook(prices);
    const named = new Set<unknown>(Object.keys(prices));
    const unused = new Set(named);
    const reprice: Reprice = (span) => {
      const { [GenAi.requestModel]: requested, [GenAi.responseModel]: served } = span.attributes;
      if (!named.has(requested) && !named.has(served)) return undefined;
      unused.delete(requested);
      unused.delete(served);
      return book.price(span)?.usd;
    };
    return { reprice, unused };
  } catch (error) {
    throw new Error(`--prices ${path}: ${(error as Error).message}`);
  }
}
