import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { navigate } from 'wouter-preact/use-browser-location';
import type { RunDetail, SpanRow } from '../../ledger/queries/shapes.js';
import { setQuery, spanAddress, useQuery } from '../address.js';
import { decimalsFor, duration } from '../format.js';
import { Cost } from '../parts/figures.js';
import { keepInSight, moveTo } from '../parts/keys.js';
import { SpanPanel } from './span-panel.js';

const ROW_HEIGHT = 28;
const SPARE_ROWS = 10;
const MAX_INDENT = 12;
const NAME_END = 12;
// The kind is shown beside the name, so the name need not repeat it.
const OPERATION = /^(invoke_agent|invoke_workflow|chat|execute_tool|handoff|state|guardrail|violation|evaluate) /;

/** Only the rows in sight are drawn, so a run of any length opens at once. */
export function Waterfall({ run, spans, failedSpanId }: RunDetail) {
  const chosen = useQuery().span?.toLowerCase() ?? failedSpanId;
  const index = Math.max(
    0,
    spans.findIndex((span) => span.spanId === chosen),
  );
  const selected = spans[index];
  const scroller = useRef<HTMLDivElement>(null);
  const [scrollTop, setScrollTop] = useState(0);
  const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const visible = spans.slice(first, first + Math.ceil(screen.height / ROW_HEIGHT) + 2 * SPARE_ROWS);
  // A score may come days later, and must not squeeze the run into a sliver.
  const latest = run.start + 2 * run.duration;
  const end = spans.reduce((max, span) => (span.start > latest ? max : Math.max(max, span.start + span.duration)), 0);
  const length = Math.max(end - run.start, 0.001);
  const scale = { start: run.start, length, decimals: decimalsFor(spans.map(({ spend }) => spend?.usd)) };

  useLayoutEffect(
    () => keepInSight(scroller.current as HTMLElement, index * ROW_HEIGHT, ROW_HEIGHT),
    [selected?.spanId],
  );

  function select({ spanId }: SpanRow) {
    // Runs without their roots may be shown as one, and come apart later. The address then follows the span.
    if (run.rootMissing) navigate(spanAddress(run.traceId, spanId), { replace: true });
    else setQuery({ span: spanId });
  }

  function onKeyDown(event: KeyboardEvent) {
    const next = moveTo(event, spans, index);
    if (next) select(next);
  }

  return (
    <div class="split">
      <div class="card waterfall">
        <div class="span-row axis" aria-hidden="true">
          <span>Span</span>
          <span class="ticks">
            <span>0</span>
            <span>{duration(length / 2)}</span>
            <span>{duration(length)}</span>
          </span>
          <span class="number">Duration</span>
          <span class="number">Cost</span>
        </div>
        <div
          ref={scroller}
          class="rows"
          role="tree"
          aria-label="Spans"
          aria-activedescendant={`span-${selected?.spanId}`}
          tabIndex={0}
          onKeyDown={onKeyDown}
          onScroll={({ currentTarget }) => setScrollTop(currentTarget.scrollTop)}
        >
          <div style={{ height: spans.length * ROW_HEIGHT, paddingTop: first * ROW_HEIGHT }}>
            {visible.map((span) => (
              <Row key={span.spanId} span={span} selected={span === selected} onSelect={select} {...scale} />
            ))}
          </div>
        </div>
      </div>
      {selected && <SpanPanel key={selected.spanId} run={run} span={selected} />}
    </div>
  );
}

interface RowProps {
  span: SpanRow;
  selected: boolean;
  start: number;
  length: number;
  decimals: number;
  onSelect(span: SpanRow): void;
}

function Row({ span, selected, start, length, decimals, onSelect }: RowProps) {
  const left = Math.max(0, Math.min(1, (span.start - start) / length));
  const width = Math.min(span.duration / length, 1 - left);
  const trouble = span.invalid ? 'invalid' : span.status === 'succeeded' ? undefined : span.status;
  return (
    // biome-ignore lint/a11y: the tree holds the focus and takes the keys, through aria-activedescendant
    <div
      id={`span-${span.spanId}`}
      class="span-row"
      role="treeitem"
      aria-level={span.depth + 1}
      aria-selected={selected}
      data-kind={span.kind}
      style={{ height: ROW_HEIGHT }}
      onClick={() => onSelect(span)}
    >
      <span class="label" title={span.name} style={{ paddingLeft: Math.min(span.depth, MAX_INDENT) * 14 }}>
        <span class="kind">{span.kind ?? 'span'}</span>
        <Name text={span.kind ? span.name.replace(OPERATION, '') : span.name} />
        {trouble && (
          <span class="badge status" data-status={trouble}>
            {trouble}
          </span>
        )}
      </span>
      <span class="track">
        <span
          class={span.duration > 0 ? 'bar' : 'bar instant'}
          style={{ left: `${left * 100}%`, width: `${width * 100}%` }}
        />
      </span>
      <span class="number muted">{span.duration > 0 && duration(span.duration)}</span>
      <span class="number">{span.spend && <Cost totals={span.spend} decimals={decimals} />}</span>
    </div>
  );
}

/** A row has one line, and long names often differ only in their ends. So the cut is made before the end. */
function Name({ text }: { text: string }) {
  if (text.length <= 2 * NAME_END || !/^[ -~]*$/.test(text)) return <bdi class="line">{text}</bdi>;
  return (
    <span class="cut">
      <span class="line">{text.slice(0, -NAME_END)}</span>
      <span>{text.slice(-NAME_END)}</span>
    </span>
  );
}
