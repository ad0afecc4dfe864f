import { isSpanContextValid, TraceFlags, trace } from '@opentelemetry/api';
import type { Report } from '../../core/problem.js';
import { Decision, type Sampler } from '../context/sampler.js';

const DEFAULT_NAME = 'parentbased_always_on';
const NAME = /^(parentbased_)?(always_on|always_off|traceidratio)$/;

/** The sampler that `OTEL_TRACES_SAMPLER` names. The SDK exports no way to make it, and ignores it once given a sampler. */
export function samplerFromEnv(report: Report): Sampler {
  const name = process.env.OTEL_TRACES_SAMPLER?.trim().toLowerCase() || DEFAULT_NAME;
  const [, parentBased, root] = NAME.exec(name) ?? [];
  if (!root) {
    report('invalid_option', `OTEL_TRACES_SAMPLER=${name} is not known, so ${DEFAULT_NAME} is used`);
    return ratioSampler(1, true);
  }
  const ratio = root === 'traceidratio' ? ratioFromEnv(report) : Number(root === 'always_on');
  return ratioSampler(ratio, parentBased !== undefined);
}

function ratioFromEnv(report: Report): number {
  const ratio = Number(process.env.OTEL_TRACES_SAMPLER_ARG?.trim() || 1);
  if (ratio >= 0 && ratio <= 1) return ratio;
  report('invalid_option', 'OTEL_TRACES_SAMPLER_ARG must be a number from 0 to 1, so 1 is used');
  return 1;
}

function ratioSampler(ratio: number, parentBased: boolean): Sampler {
  return {
    shouldSample(context, traceId) {
      const parent = parentBased ? trace.getSpanContext(context) : undefined;
      const sampled =
        parent && isSpanContextValid(parent) ? parent.traceFlags & TraceFlags.SAMPLED : isWithin(ratio, traceId);
      return { decision: sampled ? Decision.sample : Decision.drop };
    },
    toString: () => `${parentBased ? 'ParentBased' : ''}Ratio{${ratio}}`,
  };
}

/** Chooses the same traces as the SDK's `TraceIdRatioBasedSampler`, so that services agree. */
function isWithin(ratio: number, traceId: string): boolean {
  if (ratio === 1) return true;
  const words = [0, 8, 16, 24].map((at) => Number.parseInt(traceId.slice(at, at + 8), 16));
  return words.reduce((mixed, word) => mixed ^ word) >>> 0 < Math.floor(ratio * 0xffffffff);
}
