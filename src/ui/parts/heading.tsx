import type { ComponentChildren } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { Link } from 'wouter-preact';
import { useFilter } from '../address.js';
import { returnAddress } from '../places.js';

interface Props {
  title: string;
  /** What tells this tab from others of its kind. */
  detail?: string;
  /** Whether it is reached from the list of runs. */
  crumb?: boolean;
  children?: ComponentChildren;
}

/** A view's heading, which also names the browser's tab. */
export function Heading({ title, detail, crumb, children }: Props) {
  const filter = useFilter();
  useLayoutEffect(() => {
    document.title = [title, detail, 'spanledger'].filter(Boolean).join(' · ');
    return () => {
      document.title = 'spanledger';
    };
  }, [title, detail]);
  return (
    <div class="heading">
      {crumb && (
        <Link href={returnAddress('/runs', filter)} class="crumb">
          Runs
        </Link>
      )}
      <h1>{title}</h1>
      {children}
    </div>
  );
}

/** Short facts under a heading. */
export function Provenance({ facts }: { facts: [name: string, value: ComponentChildren][] }) {
  return (
    <dl class="provenance">
      {facts.map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
