import type { ComponentChildren } from 'preact';
import { Link } from 'wouter-preact';
import type { Answer } from '../live.js';

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export const NoSuchPage = () => (
  <Empty title="There is no such page">
    <Link href="/runs">Show the runs</Link>
  </Empty>
);

export function Notice({ tone = 'info', children }: { tone?: 'info' | 'warn' | 'bad'; children: ComponentChildren }) {
  return (
    <p role="note" class={`notice ${tone}`}>
      {children}
    </p>
  );
}

export function ContentOff({ missing }: { missing: string }) {
  return (
    <Notice>
      <strong>No content was recorded.</strong> {missing} are left out while content is off. To turn it on, use{' '}
      <code>{'new AgentEventProcessor({ captureContent: true })'}</code>.
    </Notice>
  );
}

/** Stands in for an answer that has not come, or is a refusal. */
export function Pending({ answer }: { answer: Answer<unknown> }) {
  return answer.error ? <Empty title={answer.error} /> : <p class="loading">Loading…</p>;
}
