import { AsyncLocalStorage } from 'node:async_hooks';
import { Runner } from '@openai/agents';
import { shared } from '../../tracer/runtime/globals.js';
import { reportChange } from './compat.js';

/** What spans do not say of a call of `run`. The first run to open spans inside the call takes them. */
export interface RunSignals {
  readonly streamed: boolean;
  answered: boolean;
  taken: boolean;
}

const current = shared('openai-agents.signals', () => new AsyncLocalStorage<RunSignals>());
const heard = shared('openai-agents.heard', () => new WeakSet<object>());

/** The `Runner` behind `run()` or `asTool` is private, so `Runner.prototype.run` is wrapped to hear its `agent_end`. */
export function listenToRunners(): void {
  if (heard.has(Runner.prototype)) return;
  heard.add(Runner.prototype);
  const run = Runner.prototype.run;
  Runner.prototype.run = async function (this: Runner, ...args: Parameters<typeof run>) {
    if (!heard.has(this)) this.on('agent_end', () => Object.assign(current.getStore() ?? {}, { answered: true }));
    heard.add(this);
    const signals = { streamed: Boolean(args[2]?.stream), answered: false, taken: false };
    const result = await current.run(signals, () => run.apply(this, args));
    if (!signals.streamed && !signals.answered && !result?.interruptions?.length)
      reportChange('answers without agent_end, so a run can get the wrong status');
    return result;
  } as typeof run;
}

/** Undefined for a run of another copy of the SDK. */
export function takeSignals(): RunSignals | undefined {
  const signals = current.getStore();
  return signals?.taken === false ? Object.assign(signals, { taken: true }) : undefined;
}
