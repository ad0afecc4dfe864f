import { useState } from 'preact/hooks';
import { count } from '../format.js';

const SHOWN_CHARACTERS = 6000;
// In a capturing split, every second piece is a match.
const JSON_TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.e+-]*|true|false|null)/;

function highlight(json: string) {
  return json.split(JSON_TOKEN).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const kind = piece.endsWith(':') ? 'key' : piece.startsWith('"') ? 'string' : 'literal';
    return <span class={`json-${kind}`}>{piece}</span>;
  });
}

/** Text as it is and anything else as JSON. A long value opens on request. */
export function Value({ value, prose }: { value: unknown; prose?: boolean }) {
  const [whole, setWhole] = useState(false);
  const text = typeof value === 'string' ? value : JSON.stringify(value, null, 2);
  const head = text.slice(0, SHOWN_CHARACTERS);
  return (
    <div class={prose ? 'prose' : 'code'}>
      {whole ? text : typeof value === 'string' ? head : highlight(head)}
      {!whole && text.length > head.length && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          Show all {count(text.length)} characters
        </button>
      )}
    </div>
  );
}

export function Facts({ facts }: { facts: Record<string, unknown> }) {
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value !== undefined && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>
                <Value prose value={value} />
              </dd>
            </div>
          ),
      )}
    </dl>
  );
}
