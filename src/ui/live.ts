import { useLayoutEffect, useState } from 'preact/hooks';
import { checkSession } from './sign-in.js';
import { createStore } from './store.js';

const connected = createStore(true);
const catchingUp = createStore(false);
const revision = createStore(0);
let source: EventSource | undefined;

/** A browser allows six connections to a host, so a hidden tab gives its one back. */
function follow() {
  source?.close();
  if (document.hidden) return;
  source = new EventSource('/api/live');
  source.onmessage = () => revision.set(revision.get() + 1);
  source.onerror = () => {
    connected.set(false);
    // It gives up only on a refusal, such as that of a token which has been withdrawn.
    if (source?.readyState === EventSource.CLOSED) checkSession();
  };
  source.onopen = () => {
    connected.set(true);
    revision.set(revision.get() + 1);
  };
}

document.addEventListener('visibilitychange', follow);
follow();
checkSession();

export const useConnected = connected.use;
export const useCatchingUp = catchingUp.use;

export interface Answer<Data> {
  data?: Data;
  error?: string;
}

const UNREACHABLE = { error: 'The server cannot be reached' };
const STALE_MILLIS = 1000;

async function ask<Data>(url: string, signal: AbortSignal): Promise<Answer<Data>> {
  try {
    const response = await fetch(url, { signal });
    const body = await response.json();
    if (response.ok) catchingUp.set(body.catchingUp === true);
    return response.ok ? { data: body } : { error: body.message };
  } catch {
    // Its return brings a new revision.
    return UNREACHABLE;
  }
}

/** The API's answer, asked for again when spans arrive. That of another address stays up only briefly, against flicker. */
export function useApi<Data>(url: string): Answer<Data> {
  const [answer, setAnswer] = useState<Answer<Data>>({});
  useLayoutEffect(() => {
    const controller = new AbortController();
    const stale = setTimeout(() => setAnswer({}), STALE_MILLIS);
    let busy = false;
    let answered = false;
    async function refresh() {
      if (busy) return;
      busy = true;
      for (let seen = -1; seen !== revision.get() && !controller.signal.aborted; ) {
        seen = revision.get();
        const started = performance.now();
        const next = await ask<Data>(url, controller.signal);
        clearTimeout(stale);
        // This address's last answer is still true, and the header says that the server is away.
        if (!controller.signal.aborted && !(answered && next === UNREACHABLE)) setAnswer(next);
        answered = true;
        // Resting in proportion leaves most of the server's time to receiving spans.
        await new Promise((resolve) => setTimeout(resolve, Math.min(4 * (performance.now() - started), 3000)));
      }
      busy = false;
    }
    refresh();
    const unsubscribe = revision.subscribe(refresh);
    return () => {
      clearTimeout(stale);
      controller.abort();
      unsubscribe();
    };
  }, [url]);
  return answer;
}
