import { type Context, type ContextManager, createContextKey, trace } from '@opentelemetry/api';
import { enclosingSpan } from './ambient.js';

const ENTERED_AT = createContextKey('spanledger.entered_at');

/**
 * Wraps the host's context manager so that a span started in a tool or node nests under it. Frameworks offer no hook
 * around that code, so each adapter is asked where the caller is.
 */
export function agentContextManager(base: ContextManager): ContextManager {
  const entered = (context: Context): Context => context.setValue(ENTERED_AT, performance.now());
  // From @opentelemetry/api 1.10.
  const { attach } = base as { attach?(context: Context): unknown };
  return {
    ...(attach && { attach: (context: Context) => attach.call(base, entered(context)) }),
    active() {
      const context = base.active();
      const enclosing = enclosingSpan();
      // A context entered after that span opened was chosen by the code inside it.
      if (!enclosing || enclosing.openedAt < ((context.getValue(ENTERED_AT) as number | undefined) ?? 0))
        return context;
      return trace.setSpan(context, enclosing.span);
    },
    with: (context, work, thisArg, ...args) => base.with(entered(context), work, thisArg, ...args),
    bind: (context, target) => base.bind(entered(context), target),
    enable() {
      base.enable();
      return this;
    },
    disable() {
      base.disable();
      return this;
    },
  };
}
