import { useId } from 'preact/hooks';
import type { Page } from '../../ledger/queries/shapes.js';
import { setFilter, useQuery } from '../address.js';
import { unset } from '../filter/filter.js';
import { count } from '../format.js';
import { turnTo } from '../places.js';

const filterBy = (name: string, value: string) => setFilter({ ...unset(name), [name]: value });

interface TextProps {
  /** The name of its query parameter. */
  name: string;
  label: string;
  type?: 'search' | 'date' | 'text' | 'number';
  placeholder?: string;
  suggestions?: string[];
}

export function TextFilter({ name, label, type = 'search', placeholder, suggestions }: TextProps) {
  const id = useId();
  return (
    <div class="field" data-type={type}>
      <label for={id}>{label}</label>
      <input
        id={id}
        type={type}
        step={type === 'number' ? 'any' : undefined}
        value={useQuery()[name] ?? ''}
        placeholder={placeholder}
        list={suggestions && `${id}-suggestions`}
        autocomplete="off"
        spellcheck={false}
        onInput={({ currentTarget }) => filterBy(name, currentTarget.value)}
      />
      {suggestions && (
        <datalist id={`${id}-suggestions`}>
          {suggestions.map((value) => (
            <option key={value} value={value} />
          ))}
        </datalist>
      )}
    </div>
  );
}

interface SelectProps {
  label: string;
  /** What the empty value is called. */
  unset?: string;
  options: (string | [value: string, text: string])[];
}

export function Select(props: SelectProps & { value: string; onChoose(value: string): void }) {
  const { label, unset = 'All', options, value: chosen, onChoose } = props;
  const id = useId();
  const pairs = new Map([
    ['', unset],
    ...options.map((option): [string, string] => (typeof option === 'string' ? [option, option] : option)),
  ]);
  if (!pairs.has(chosen)) pairs.set(chosen, chosen);
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select id={id} value={chosen} onChange={({ currentTarget }) => onChoose(currentTarget.value)}>
        {[...pairs].map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

/** A select for a query parameter. */
export function Choice({ name, ...props }: SelectProps & { name: string }) {
  return <Select {...props} value={useQuery()[name] ?? ''} onChoose={(value) => filterBy(name, value)} />;
}

export function Pager({ list: { page, pageSize, total } }: { list: Page<unknown> }) {
  if (total <= pageSize) return null;
  const last = Math.ceil(total / pageSize);
  const button = (text: string, to: number) => (
    <button type="button" disabled={to < 1 || to > last || to === page} onClick={() => turnTo(to)}>
      {text}
    </button>
  );
  return (
    <nav class="pager" aria-label="Pages">
      <span>
        {count((page - 1) * pageSize + 1)}–{count(Math.min(page * pageSize, total))} of {count(total)}
      </span>
      {button('First', 1)}
      {button('Previous', page - 1)}
      {button('Next', page + 1)}
      {button('Last', last)}
    </nav>
  );
}
