import { isSpanContextValid, ROOT_CONTEXT, TraceFlags, trace } from '@opentelemetry/api';
import { GenAi, Spanledger, UNAVAILABLE } from '../core/events/attributes.js';
import { withOrg } from '../tracer/context/tenant.js';
import type { Placement } from '../tracer/recorder/activity.js';
import { Activity, type SpanOwner } from '../tracer/recorder/activity.js';
import { type AdapterOptions, Source } from '../tracer/recorder/source.js';
import { guarded, reportToAll } from '../tracer/runtime/problems.js';
import { answerOf, type JudgeAnswer, type JudgeResult } from './judge.js';

export const EVALS_FRAMEWORK = 'spanledger';

/** One judge's look at one span. Model calls made within it count as judge spend. */
export function startEvaluation(
  owner: SpanOwner,
  { judgeKey, nodeKey }: Pick<JudgeResult, 'judgeKey' | 'nodeKey'>,
  placement?: Placement,
): Activity {
  const span = new Activity(
    owner,
    { name: `evaluate ${judgeKey}`, kind: 'evaluation' },
    { purpose: 'evaluation', placement },
  );
  span.set(GenAi.evaluationName, judgeKey);
  span.set(Spanledger.evaluationNode, nodeKey);
  return span;
}

export function endEvaluation(span: Activity, answer: JudgeAnswer): void {
  if ('verdict' in answer) {
    span.set(GenAi.evaluationScore, answer.verdict.score);
    span.setCaptured(GenAi.evaluationExplanation, span.content?.text('reasoning', answer.verdict.reasoning));
  }
  span.end('error' in answer ? { status: 'failed', error: answer.error } : {});
}

/** Places a span under one that is known only by its ids. Undefined if they are not valid ids. */
export function placeUnder({ traceId, spanId }: { traceId?: string; spanId?: string }): Placement | undefined {
  const parent = {
    traceId: String(traceId).toLowerCase(),
    spanId: String(spanId).toLowerCase(),
    traceFlags: TraceFlags.SAMPLED,
  };
  return isSpanContextValid(parent) ? { context: trace.setSpanContext(ROOT_CONTEXT, parent) } : undefined;
}

export interface EvaluationTarget extends AdapterOptions {
  traceId: string;
  spanId: string;
  /** Default: the current tenant. */
  orgId?: string;
}

/** Attaches later feedback, such as a user's rating, to a span. Never throws. */
export function recordEvaluation(target: EvaluationTarget, result: JudgeResult): void {
  guarded('An evaluation', () => {
    const placement = placeUnder(target);
    if (!placement) {
      reportToAll('invalid_event', 'recordEvaluation: traceId must be 32 hex digits, and spanId 16');
      return;
    }
    const source = new Source({ framework: EVALS_FRAMEWORK, tracerProvider: target.tracerProvider });
    const keys = { judgeKey: result.judgeKey, nodeKey: result.nodeKey ?? UNAVAILABLE };
    const record = (): void =>
      endEvaluation(
        startEvaluation(source, keys, placement),
        result.success === false ? { error: result.error } : answerOf(result),
      );
    if (target.orgId === undefined) record();
    else withOrg(target.orgId, record);
  });
}
