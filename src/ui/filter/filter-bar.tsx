import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Choices } from '../../ledger/queries/shapes.js';
import { setFilter, useFilter, withQuery } from '../address.js';
import { useApi } from '../live.js';
import { Choice, Select, TextFilter } from '../parts/controls.js';
import { fieldOf, titleOf, unset } from './filter.js';

const STATUSES = ['succeeded', 'failed', 'paused', 'cancelled', 'incomplete'];
const ALWAYS_SHOWN = ['from', 'to', 'org', 'agent', 'status'];

/** The filter that all views share. `children` are the view's own controls. */
export function FilterBar({ children }: { children?: ComponentChildren }) {
  const [more, setMore] = useState(false);
  return (
    <search class="filter-bar">
      <div class="filters">
        <Field type="date" name="from" />
        <Field type="date" name="to" />
        <Known name="org" />
        <Known name="agent" />
        <Choice name="status" label={titleOf('status')} options={STATUSES} />
        {children}
        <button type="button" aria-expanded={more} onClick={() => setMore(!more)}>
          More filters
        </button>
      </div>
      {more && (
        <div class="filters">
          <Known name="model" />
          <Known name="provider" />
          <Label />
          <Field type="text" name="conversation" />
          <Known name="errorType" />
          <Known name="judge" />
          <Known name="node" />
          <Field type="number" name="minScore" />
          <Field type="number" name="maxScore" />
        </div>
      )}
      <Chips />
    </search>
  );
}

/** The values that a field has, within the chosen tenant. */
export function useChoices(field: string): string[] {
  const { org } = useFilter();
  return (
    useApi<Choices>(withQuery('/api/choices', { of: field, org: field === 'org' ? undefined : org })).data?.values ?? []
  );
}

const Field = ({ name, type }: { name: string; type: 'date' | 'text' | 'number' }) => (
  <TextFilter name={name} label={titleOf(name)} type={type} />
);

const Known = ({ name }: { name: string }) => <Choice name={name} label={titleOf(name)} options={useChoices(name)} />;

function Label() {
  const [key, setKey] = useState('');
  return (
    <>
      <Select label="Label" unset="Choose a key" value={key} options={useChoices('label')} onChoose={setKey} />
      {key && <LabelValue key={key} name={`label.${key}`} />}
    </>
  );
}

/** There may be too many values to choose from. */
const LabelValue = ({ name }: { name: string }) => (
  <TextFilter name={name} label={titleOf(name)} type="text" suggestions={useChoices(name)} />
);

/** No part of the filter applies unseen. */
function Chips() {
  const filter = Object.entries(useFilter());
  if (filter.length === 0) return null;
  const clearAll = () => setFilter(Object.fromEntries(filter.map(([parameter]) => [parameter, undefined])));
  return (
    <div class="chips">
      {filter
        .filter(([parameter]) => !ALWAYS_SHOWN.includes(parameter))
        .map(([parameter, value]) => {
          const field = fieldOf(parameter);
          return (
            <button key={parameter} type="button" class="chip" title="Remove" onClick={() => setFilter(unset(field))}>
              {titleOf(field)}: <bdi>{field === parameter ? value : <i>none</i>}</bdi>
            </button>
          );
        })}
      <button type="button" class="plain" onClick={clearAll}>
        Clear the filter
      </button>
    </div>
  );
}
