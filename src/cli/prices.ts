import { readFileSync } from 'node:fs';
import jsonc from 'jsonc-parser';
import { GenAi } from '../core/events/attributes.js';
import type { Prices } from '../core/pricing/custom-prices.js';
import { PriceBook } from '../core/pricing/price-book.js';
import type { Reprice } from '../ledger/store/charge.js';

interface PriceFile {
  /** Prices the models that the file names. Other calls keep the price that was recorded. */
  reprice: Reprice;
  /** The file's models that no call has had so far. */
  unused: ReadonlySet<unknown>;
}

/** Reads JSON in the shape of the processor's `prices` option. Throws an error that names the file and the cause. */
export function readPrices(path: string): PriceFile {
  try {
    const prices = parseHandWritten(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path))) as Prices;
    const book = new PriceBook(prices);
    const named = new Set<unknown>(Object.keys(prices));
    const unused = new Set(named);
    const reprice: Reprice = (span) => {
      const { [GenAi.requestModel]: requested, [GenAi.responseModel]: served } = span.attributes;
      if (!named.has(requested) && !named.has(served)) return undefined;
      unused.delete(requested);
      unused.delete(served);
      return book.price(span);
    };
    return { reprice, unused };
  } catch (error) {
    throw new Error(`--prices ${path}: ${(error as Error).message}`);
  }
}

/** Allows comments and trailing commas. A repeated key is refused, since either of its prices could be meant. */
function parseHandWritten(text: string): unknown {
  const options = { allowTrailingComma: true };
  const paths = new Set<string>();
  const visitor: jsonc.JSONVisitor = {
    onObjectProperty(key, _offset, _length, line, _column, parents) {
      const path = JSON.stringify([...parents(), key]);
      if (paths.has(path)) throw new SyntaxError(`line ${line + 1}: ${JSON.stringify(key)} is given twice`);
      paths.add(path);
    },
    onError(code, _offset, _length, line, column) {
      throw new SyntaxError(
        `line ${line + 1}, column ${column + 1}: not valid JSON (${jsonc.printParseErrorCode(code)})`,
      );
    },
  };
  jsonc.visit(text, visitor, options);
  return jsonc.parse(text, undefined, options);
}
