import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { total } from '../../../core/total.js';
import { shared } from '../../runtime/globals.js';
import { type SpanCounts, spansText } from '../counts.js';
import { attempt, byAge, filesIn, isOwnFolder, namesIn, type SpoolFile, succeeds } from './files.js';
import { recounted, type SpoolFolder } from './folder.js';
import { ownerStates } from './recovery.js';

/** An empty folder shows that its key is not new. After this long it is tidied away. */
const KEEP_EMPTY_MILLIS = 30 * 24 * 60 * 60 * 1000;
const NOTE_NAME = /^refused\.(\w+)\.json$/;

/** Left in a default spool while its key is refused. Its format is in docs/delivery.md. */
interface RefusalNote {
  /** A hash of the destination without its key. */
  endpoint: string;
  /** The folders that existed then. Their keys were in use before, perhaps for another account. */
  known: string[];
}

const noteIn = (folder: string, service: string): string => join(folder, `refused.${service}.json`);

export const hasRefusalNote = (folder: string): boolean => namesIn(folder).some((name) => NOTE_NAME.test(name));

const inThisProcess = shared('default-spools', () => new Set<OtherSpools>());

/** A service's default spools for other destinations. It takes those whose key its own replaces, and counts the rest. */
export class OtherSpools {
  /** A process with two keys for one endpoint serves several accounts, so no key of its replaces another. */
  hasSeveralKeys = false;
  readonly endpoint: string;
  readonly key: string | undefined;
  readonly #folder: SpoolFolder;
  readonly #counts: SpanCounts;
  /** Those that held files when last looked at. */
  #paths?: string[];
  #mayHaveNote = true;
  #stranded: string[] = [];
  #reported = 0;

  constructor(folder: SpoolFolder, endpoint: string, counts: SpanCounts) {
    this.endpoint = endpoint;
    this.key = folder.locations[0]?.path;
    this.#folder = folder;
    this.#counts = counts;
    for (const other of inThisProcess) {
      if (other.endpoint !== endpoint || other.key === this.key) continue;
      this.hasSeveralKeys = other.hasSeveralKeys = true;
      other.keyAccepted();
    }
    inThisProcess.add(this);
  }

  keyRefused(): void {
    const { path, service } = this.#folder;
    if (!path || this.hasSeveralKeys) return;
    const note: RefusalNote = { endpoint: this.endpoint, known: namesIn(dirname(path)) };
    // The first note stands: a later one would list the new key as known.
    attempt(() => fs.writeFileSync(noteIn(path, service), JSON.stringify(note), { flag: 'wx', mode: 0o600 }));
    this.#mayHaveNote = true;
  }

  keyAccepted(): void {
    const path = this.#mayHaveNote && this.#folder.path;
    if (path) for (const name of namesIn(path)) if (NOTE_NAME.test(name)) attempt(() => fs.rmSync(join(path, name)));
    this.#mayHaveNote = false;
  }

  /** Takes over the files that were refused for the key before ours, and counts those that stay behind. */
  takeRefused(): SpoolFile[] {
    this.#paths ??= this.#findPaths();
    const stateOf = ownerStates(true);
    const taken: SpoolFile[] = [];
    const stranded: SpoolFile[] = [];
    this.#paths = this.#paths.filter((path) => {
      const { service } = this.#folder;
      const files = filesIn(path).sort(byAge);
      const ours = this.#replacesKeyOf(path) ? files.filter((file) => file.service === service) : [];
      const left = files.filter((file) => stateOf(file) === 'gone');
      for (const file of left) {
        const moved = ours.includes(file) && this.#folder.take(file);
        if (moved) taken.push(moved);
        else if (!ours.includes(file)) stranded.push(recounted(file));
      }
      if (ours.length > 0 && ours.every((file) => left.includes(file))) attempt(() => fs.rmSync(noteIn(path, service)));
      return files.length > 0;
    });
    this.#counts.stranded = total(stranded, (file) => file.count);
    this.#stranded = [...new Set(stranded.map((file) => file.folder))];
    return taken;
  }

  /** Until the first span names the service, a refused backlog may yet prove to be ours. */
  reportStranded(isServiceKnown: boolean): void {
    const { stranded, report } = this.#counts;
    if (stranded <= this.#reported || (!isServiceKnown && this.#stranded.some(hasRefusalNote))) return;
    this.#reported = stranded;
    const advice = `If none will run again, send them with \`spanledger spool --send FOLDER\`: ${this.#stranded.join(', ')}`;
    report('spool_orphaned', `${spansText(stranded)} wait for an exporter with another endpoint or key. ${advice}`);
  }

  close(): void {
    inThisProcess.delete(this);
  }

  #replacesKeyOf(other: string): boolean {
    const { path, service } = this.#folder;
    if (!path || this.hasSeveralKeys || dirname(other) !== dirname(path)) return false;
    const isNewKey = ({ endpoint, known }: RefusalNote) =>
      endpoint === this.endpoint && !known.includes(basename(path));
    return attempt(() => isNewKey(JSON.parse(fs.readFileSync(noteIn(other, service), 'utf8')))) === true;
  }

  #findPaths(): string[] {
    const own = this.#folder.path;
    const parents = this.#folder.locations.filter(({ privateRoot = '' }) => isOwnFolder(privateRoot));
    const paths = parents.flatMap(({ path }) => namesIn(dirname(path)).map((name) => join(dirname(path), name)));
    const isOld = (path: string) => Date.now() - (attempt(() => fs.statSync(path).mtimeMs) ?? 0) > KEEP_EMPTY_MILLIS;
    return paths.filter((path) => path !== own && !(isOld(path) && succeeds(() => fs.rmdirSync(path))));
  }
}
