import type { Page } from '../../ledger/queries/shapes.js';
import { setQuery, useQuery } from '../address.js';
import { count } from '../format.js';

interface Filter {
  /** The name of its query parameter. */
  name: string;
  label: string;
}

const filterBy = (name: string, value: string) => setQuery({ [name]: value, page: undefined });

export function TextFilter({
  name,
  label,
  type = 'search',
  placeholder,
  suggestions,
}: Filter & { type?: 'search' | 'date'; placeholder?: string; suggestions?: string[] }) {
  return (
    <label class={`field ${type}`}>
      <span>{label}</span>
      <input
        type={type}
        value={useQuery()[name] ?? ''}
        placeholder={placeholder}
        list={suggestions && `${name}-suggestions`}
        autocomplete="off"
        spellcheck={false}
        onInput={({ currentTarget }) => filterBy(name, currentTarget.value)}
      />
      {suggestions && (
        <datalist id={`${name}-suggestions`}>
          {suggestions.map((value) => (
            <option key={value} value={value} />
          ))}
        </datalist>
      )}
    </label>
  );
}

export function Choice({
  name,
  label,
  unset = 'All',
  options,
}: Filter & { unset?: string; options: (string | [value: string, text: string])[] }) {
  const chosen = useQuery()[name] ?? '';
  const pairs = new Map([
    ['', unset],
    ...options.map((option): [string, string] => (typeof option === 'string' ? [option, option] : option)),
  ]);
  if (!pairs.has(chosen)) pairs.set(chosen, chosen);
  return (
    <div class="field">
      <label for={`choice-${name}`}>{label}</label>
      <select
        id={`choice-${name}`}
        value={chosen}
        onChange={({ currentTarget }) => filterBy(name, currentTarget.value)}
      >
        {[...pairs].map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

export function Pager({ list: { page, pageSize, total } }: { list: Page<unknown> }) {
  if (total <= pageSize) return null;
  const last = Math.ceil(total / pageSize);
  const button = (text: string, to: number) => (
    <button type="button" disabled={to < 1 || to > last || to === page} onClick={() => setQuery({ page: String(to) })}>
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
