import { performance } from 'node:perf_hooks';
import type { Attributes } from '@opentelemetry/api';
import { GenAi, Spanledger } from '../../core/events/attributes.js';
import type { FinishedSpan } from '../../core/otlp/span.js';
import { bindingOf } from '../context/binding.js';
import { attributesOf } from '../recorder/recording.js';
import { backgroundTimer } from '../runtime/background.js';
import { ownSpan } from './own-span.js';

/** A shorter run is over before anyone could look, and gets no record. */
const WAIT_MILLIS = 1000;
const NAMES = [GenAi.agentName, GenAi.conversationId, Spanledger.framework, Spanledger.subtype, Spanledger.purpose];

/** A span is sent when it ends, so a run's root comes last. This tells of a run that is still going. */
export class RunStarts {
  readonly #deliver: (startRecord: FinishedSpan) => void;
  /** The open roots that have no record yet, oldest first. */
  readonly #waiting = new Set<FinishedSpan>();
  #timer: NodeJS.Timeout | undefined;

  /** `deliver` must not throw. */
  constructor(deliver: (startRecord: FinishedSpan) => void) {
    this.#deliver = deliver;
  }

  started(root: FinishedSpan): void {
    this.#waiting.add(root);
    this.#timer ??= backgroundTimer(() => this.#recordDue(), WAIT_MILLIS);
  }

  ended(root: FinishedSpan): void {
    this.#waiting.delete(root);
  }

  #recordDue(): void {
    this.#timer = undefined;
    for (const root of this.#waiting) {
      const { orgId, labels, openedAt = 0 } = bindingOf(root) ?? {};
      const left = openedAt + WAIT_MILLIS - performance.now();
      if (left > 0) {
        this.#timer = backgroundTimer(() => this.#recordDue(), left);
        return;
      }
      this.#waiting.delete(root);
      if (orgId !== undefined) this.#deliver(startRecord(root, { ...labels, [Spanledger.orgId]: orgId }));
    }
  }
}

function startRecord(root: FinishedSpan, attributes: Attributes): FinishedSpan {
  const known = attributesOf(root);
  for (const key of NAMES) if (typeof known[key] === 'string') attributes[key] = known[key];
  const { startTime, resource } = root;
  return ownSpan('run_start', { parent: root.spanContext(), startTime, endTime: startTime, resource, attributes });
}
