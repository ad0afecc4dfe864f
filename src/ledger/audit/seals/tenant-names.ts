import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseOrKeep } from '../../../core/json/json.js';
import { replaceFile } from './checkpoint.js';
import { tenantIdOf } from './entries.js';

/** The names behind the log's tenant ids, so that a fault can name a tenant of which nothing else is left. */
export class TenantNames {
  readonly #ids = new Map<string, string>();
  readonly #path: string;
  #changed = false;

  constructor(
    folder: string,
    private readonly origin: string,
  ) {
    this.#path = join(folder, 'tenants');
    // The file needs no signature, as each name gives its own id.
    const names = existsSync(this.#path) && parseOrKeep(readFileSync(this.#path, 'utf8'));
    for (const name of Array.isArray(names) ? names : []) this.idOf(String(name));
    this.#changed = false;
  }

  idOf(org: string | undefined): string {
    if (org === undefined) return '';
    const id = this.#ids.get(org) ?? tenantIdOf(this.origin, org);
    this.#changed ||= !this.#ids.has(org);
    this.#ids.set(org, id);
    return id;
  }

  byId(): Map<string, string> {
    return new Map(Array.from(this.#ids, ([name, id]) => [id, name]));
  }

  forget(id: string): void {
    if (this.#ids.delete(this.byId().get(id) as string)) this.#changed = true;
  }

  save(): void {
    if (this.#changed) replaceFile(this.#path, `${JSON.stringify([...this.#ids.keys()])}\n`);
    this.#changed = false;
  }
}
