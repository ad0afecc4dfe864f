import type { Metadata } from '@aws-sdk/client-bedrock-agent-runtime';
import { nowMillis } from '../../tracer/runtime/clock.js';

export interface Interval {
  startMillis: number;
  endMillis: number;
}

/**
 * One run's clock. Steps keep the service's times. If those do not fit between the request and now, as in a replay or
 * on a host whose clock is off, the times that we take ourselves are moved to match, so that events keep their order.
 */
export class Timeline {
  #start: number;
  #latest = 0;
  #offset: number | undefined;

  constructor(localStartMillis: number) {
    this.#start = localStartMillis;
  }

  /** No later than anything that the run holds. */
  get start(): number {
    return this.#start;
  }

  /** No earlier than anything that the run holds. */
  now(): number {
    return Math.max(this.#latest, nowMillis() + (this.#offset ?? 0));
  }

  /** Takes in a time that the service gave. */
  read(date: Date | undefined): number | undefined {
    const millis = date?.getTime();
    if (!millis) return undefined;
    if (this.#offset === undefined) {
      this.#offset = millis >= this.#start && millis <= nowMillis() ? 0 : millis - this.#start;
      this.#start += this.#offset;
    }
    this.#start = Math.min(this.#start, millis);
    this.#latest = Math.max(this.#latest, millis);
    return millis;
  }

  /** A step's times. Without the service's it is a moment: when its events are read says nothing of its length. */
  interval(metadata: Metadata | undefined, reportedAt: number | undefined, startedAt?: number): Interval {
    const start = this.read(metadata?.startTime);
    const end = this.read(metadata?.endTime) ?? reportedAt;
    const endMillis = end ?? start ?? startedAt ?? this.now();
    return { startMillis: start ?? startedAt ?? endMillis, endMillis };
  }
}
