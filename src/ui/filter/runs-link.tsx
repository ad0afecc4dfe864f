import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { useFilter, withQuery } from '../address.js';
import type { Query } from './filter.js';

/** What the figures below are of, where that is not the address's filter. */
export const Scope = createContext<Query | undefined>(undefined);

export function useScope(): Query {
  const filter = useFilter();
  return useContext(Scope) ?? filter;
}

interface Props extends Pick<JSX.HTMLAttributes<HTMLAnchorElement>, 'class' | 'title' | 'aria-label'> {
  to: Query;
  children?: ComponentChildren;
}

/** A link to the runs behind a figure. */
export function RunsLink({ to, ...props }: Props) {
  return <Link href={withQuery('/runs', { ...useScope(), ...to })} {...props} />;
}
