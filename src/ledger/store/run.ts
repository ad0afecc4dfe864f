import type { Group } from './grouping.js';
import type { Outline, Score } from './outline.js';
import { addSpend, isJudge, noSpend, spendOf } from './spend.js';

/** A run as it stands, with what lists sort and filter by. */
export class Run {
  /** The root, or else the first span. */
  readonly head: Outline;
  /** By start. */
  readonly members: readonly Outline[];
  readonly rootMissing: boolean;
  readonly duration: number;
  readonly lastEnd: number = 0;
  /** The agents' own, without that of judges. */
  readonly spend = noSpend();
  readonly scores: Score[] = [];
  readonly violations: number = 0;
  readonly invalidSpans: number = 0;
  /** Those that worked in it, judges aside. */
  readonly agents = new Set<string>();

  constructor(
    readonly traceId: string,
    { root, members }: Group,
  ) {
    this.members = members.toSorted((a, b) => a.startMillis - b.startMillis);
    this.head = root ?? (this.members[0] as Outline);
    this.rootMissing = !root || root.standsIn !== undefined;
    let workEnd = this.head.startMillis;
    for (const span of this.members) {
      this.lastEnd = Math.max(this.lastEnd, span.ended);
      if (span.charge && !isJudge(span)) addSpend(this.spend, spendOf(span));
      if (span.score) this.scores.push(span.score);
      if (span.violation) this.violations++;
      if (span.invalid) this.invalidSpans++;
      if (isJudge(span) || span.kind === 'evaluation') continue;
      workEnd = Math.max(workEnd, span.startMillis + span.duration);
      if (span.agentName !== undefined && !span.workflow) this.agents.add(span.agentName);
    }
    if (this.head.workflow) this.agents.delete(this.head.agentName as string);
    this.duration = this.rootMissing ? workEnd - this.head.startMillis : this.head.duration;
  }

  get name(): string {
    return this.head.agentName ?? this.head.name;
  }

  get status(): string {
    return this.rootMissing ? 'incomplete' : this.head.status;
  }

  get errorType(): string | undefined {
    return this.rootMissing ? undefined : this.head.errorType;
  }

  get preview(): string | undefined {
    return this.head.preview ?? this.members.find(({ preview }) => preview)?.preview;
  }

  /** The names that a search looks in, besides the preview and the conversation. */
  searchText(): string {
    const names = new Set<string | undefined>();
    for (const { name, agentName, layer } of this.members) names.add(name).add(agentName).add(layer);
    return [...names].join('\n');
  }
}
