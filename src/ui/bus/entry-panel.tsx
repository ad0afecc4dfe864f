import { Link } from 'wouter-preact';
import type { BusDetail, Change, Commit, ThreadKey } from '../../ledger/queries/shapes.js';
import { changed, spanAddress, withQuery } from '../address.js';
import { shortHash } from '../format.js';
import { useApi } from '../live.js';
import { Pending } from '../parts/notices.js';
import { Value } from '../parts/value.js';

const UNFILTERED = { tag: undefined, path: undefined, show: undefined, page: undefined };

export function EntryPanel({ thread, id }: { thread: ThreadKey; id: string }) {
  const answer = useApi<BusDetail>(withQuery('/api/thread/entry', { ...thread, entry: id }));
  if (!answer.data) return <Pending answer={answer} />;
  const { entry, state, verified } = answer.data;
  return (
    <aside class="card panel" aria-label="Selected entry">
      <header>
        <h2>{entry.type === 'commit' ? `Commit ${entry.tag}` : String(entry.event.type)}</h2>
        {(entry.type === 'event' || entry.inRun) && (
          <Link href={spanAddress(entry.traceId, entry.spanId)}>Open its run</Link>
        )}
      </header>
      {entry.type === 'commit' && entry.cause && (
        <p>
          Caused by <Link href={changed({ ...UNFILTERED, entry: entry.cause.id })}>{entry.cause.type}</Link>
        </p>
      )}
      {entry.type === 'commit' ? <Diff commit={entry} /> : <Value value={entry.event} />}
      <section aria-label="State">
        <h3>
          State at this point{' '}
          {verified !== undefined && (
            <span class={verified ? 'badge good' : 'badge warn'}>
              {verified ? 'matches its hash' : 'differs from its hash'}
            </span>
          )}
        </h3>
        {state === undefined ? (
          <p class="muted">Unknown: the commits that lead here were not all recorded.</p>
        ) : (
          <Value value={state} />
        )}
        {verified === false && <p class="muted">A patch was probably redacted or shortened when it was recorded.</p>}
      </section>
    </aside>
  );
}

function Diff({ commit: { changes, beforeHash, afterHash } }: { commit: Commit }) {
  return (
    <section aria-label="Diff">
      <p class="muted">
        <code title={beforeHash}>{shortHash(beforeHash)}</code> → <code title={afterHash}>{shortHash(afterHash)}</code>
      </p>
      <h3>Diff</h3>
      {beforeHash === afterHash && <p class="muted">The state did not change.</p>}
      {beforeHash !== afterHash && !changes && <p class="muted">The patch was not recorded.</p>}
      {changes?.map((change, index) => (
        <ChangeRow key={`${index}${change.path}`} {...change} />
      ))}
    </section>
  );
}

function ChangeRow({ op, path, before, after }: Change) {
  return (
    <div class="change">
      <div>
        <span class="muted">{op}</span> <code>{path || '(the whole state)'}</code>
      </div>
      {before !== undefined && (
        <del>
          <Value value={JSON.stringify(before, null, 2)} />
        </del>
      )}
      {after !== undefined && (
        <ins>
          <Value value={JSON.stringify(after, null, 2)} />
        </ins>
      )}
    </div>
  );
}
