import type { SealState } from '../../ledger/audit/seals/live-seals.js';
import { type Filter, filterOf } from '../../ledger/queries/filter.js';
import type { Query } from '../../ledger/queries/query.js';
import { QueryError } from '../../ledger/query-error.js';
import type { LiveStore } from '../../ledger/store/live-store.js';
import type { Snapshot } from '../../ledger/store/span-index.js';
import { digestOfRows, onlyTenant } from '../../ledger/store/tenant-rows.js';

/** The store as one caller may see it. Routes get this and never the store, so none can forget the tenant. */
export class Reader {
  readonly #store: LiveStore;
  readonly #onWarning: (message: string) => void;
  #known: { ofStore: number; ofTenant: string } | undefined;

  constructor(
    store: LiveStore,
    readonly org: string | undefined,
  ) {
    this.#store = store;
    this.#onWarning = store.options.onWarning;
  }

  async answer<Answer extends object>(
    ask: (snapshot: Snapshot, filter: Filter, query: Query) => Promise<Answer>,
    query: Query = {},
  ): Promise<Answer> {
    const { org } = this;
    const filter = filterOf(query, org);
    if (org === undefined) return this.#store.answer((snapshot) => ask(snapshot, filter, query));
    return this.#store
      .answer((snapshot) => onlyTenant(snapshot.database, org, () => ask(snapshot, filter, query)))
      .catch((error) => this.#hideCause(error));
  }

  /** Of the whole store. Why sealing fails may name files, which a tenant is not told. */
  get seals(): SealState {
    const { state } = this.#store.seals;
    return this.org === undefined ? state : { ...state, reason: undefined };
  }

  /** Changes when the caller's answers may have. A tenant is not told when others are at work. */
  async version(): Promise<string> {
    const ofStore = this.#store.version;
    if (this.org === undefined) return `${ofStore} ${this.seals.status}`;
    if (this.#known?.ofStore !== ofStore) {
      const digest = await this.answer(({ database }) => digestOfRows(database));
      this.#known = { ofStore, ofTenant: JSON.stringify(digest) };
    }
    return this.#known.ofTenant;
  }

  /** The engine's errors may quote any row, and a file's name may be a tenant's. */
  #hideCause(error: Error): never {
    if (error instanceof QueryError && error.kind !== 'gone') throw error;
    this.#onWarning(`A tenant's query failed: ${error.message}`);
    const message = "The answer could not be read; the server's log says why";
    throw error instanceof QueryError ? new QueryError('gone', message) : new Error(message);
  }
}
