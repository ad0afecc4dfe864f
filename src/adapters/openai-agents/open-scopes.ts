import { type Place, Roster } from '../../tracer/runtime/roster.js';
import type { Scope } from './scope.js';

/** A workflow's unfinished scopes. They are seldom looked up by id, so they are indexed only then. */
export class OpenScopes {
  readonly #all = new Roster<Scope>();
  #byId: Map<string | undefined, Scope> | undefined;

  add(scope: Scope): Place<Scope> {
    this.#byId?.set(scope.span?.spanId, scope);
    return this.#all.add(scope);
  }

  remove(place: Place<Scope> | undefined): void {
    this.#byId?.delete(place?.item.span?.spanId);
    this.#all.remove(place);
  }

  find(spanId: string): Scope | undefined {
    this.#byId ??= new Map(this.#all.items().map((scope) => [scope.span?.spanId, scope]));
    return this.#byId.get(spanId);
  }
}
