import type { OtlpSpan } from '../../core/otlp/read-json.js';
import type { RunSummary } from '../queries/shapes.js';
import type { Group } from './grouping.js';
import type { Outline } from './outline.js';
import { readBack } from './read-back.js';
import { scoresByJudge } from './scores.js';
import { sumOf, totalsOf } from './totals.js';

/** A run as it stands, with what the list sorts and filters by. When more spans arrive, a new one replaces it. */
export class Run {
  /** The root, or else the first span. */
  readonly head: Outline;
  readonly members: readonly Outline[];
  readonly rootMissing: boolean;
  readonly duration: number;
  readonly usd: number;
  readonly tokens: number;
  readonly violations: number = 0;
  readonly invalidSpans: number = 0;
  readonly scored: boolean = false;
  readonly unpriced: boolean;

  constructor(
    readonly traceId: string,
    { root, members }: Group,
  ) {
    this.members = members.toSorted((a, b) => a.start - b.start);
    this.head = root ?? (this.members[0] as Outline);
    this.rootMissing = !root;
    let end = this.head.start;
    for (const { start, duration, highlights, spend, kind } of members) {
      if (kind !== 'evaluation' && !spend?.judge) end = Math.max(end, start + duration);
      if (highlights?.violation) this.violations++;
      if (highlights?.evaluation) this.scored = true;
      this.invalidSpans += spend?.invalidSpans ?? 0;
    }
    this.duration = root?.duration ?? end - this.head.start;
    const spend = this.#spend(false);
    this.usd = Number(spend.picodollars);
    this.tokens = spend.totalTokens;
    this.unpriced = spend.unpricedCalls + spend.callsWithoutUsage > 0;
  }

  get status(): string {
    return this.rootMissing ? 'incomplete' : this.head.labels.status;
  }

  get preview(): string | undefined {
    return this.head.highlights?.preview ?? this.members.find((each) => each.highlights?.preview)?.highlights?.preview;
  }

  /** Reads these members' spans back, content and all. */
  read(members = this.members): Promise<OtlpSpan[]> {
    return readBack(members.map(({ id, line }) => ({ traceId: this.traceId, id, line })));
  }

  summary(): RunSummary {
    const { id, labels, conversation, start } = this.head;
    const agents = this.members.filter(
      (each) => !each.labels.workflow && !each.spend?.judge && each.kind !== 'evaluation',
    );
    const judgeSpend = this.#spend(true);
    return {
      traceId: this.traceId,
      spanId: id,
      name: labels.agent ?? labels.name,
      agents: [...new Set(agents.flatMap((each) => each.labels.agent ?? []))].filter(
        (agent) => !labels.workflow || agent !== labels.agent,
      ),
      org: labels.org,
      framework: labels.framework,
      conversation,
      preview: this.preview,
      status: this.status,
      rootMissing: this.rootMissing,
      start,
      duration: this.duration,
      spans: this.members.length,
      invalidSpans: this.invalidSpans,
      violations: this.violations,
      spend: totalsOf(this.#spend(false)),
      judgeSpend: judgeSpend.calls > 0 ? totalsOf(judgeSpend) : undefined,
      scores: scoresByJudge(this.members),
    };
  }

  #spend(judge: boolean) {
    return sumOf(this.members.flatMap(({ spend }) => (spend?.judge === judge ? spend : [])));
  }
}
