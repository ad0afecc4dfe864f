import type { Reply } from '../../core/genai/formats/format.js';

/** A framework's span for a model call. */
export interface PooledSpan {
  readonly openedAt: number;
  readonly run: { readonly orgId: string | undefined };
  readonly parent: { readonly run: object } | undefined;
}

/** A request that a traced client sent while such a span was open. */
export interface PooledRequest<Span> {
  readonly openedAt: number;
  /** Each is undefined if the calling code did not show it. */
  readonly orgId: string | undefined;
  readonly run: object | undefined;
  readonly finished: boolean;
  /** Whether the seller turned it down, or was never reached, so that it cost nothing. */
  readonly rejected: boolean;
  /** The reply so far. */
  reply(): Reply;
  /** Makes the request part of a span, or without one a call of its own. */
  assignTo(span: Span | undefined): void;
}

interface Waiting<Span> {
  /** The latest of the open spans that may have sent the request. */
  sender: Span | undefined;
  /** Those that have ended, and did not show whether it was theirs. */
  ended: Span[];
}

/**
 * Pairs a framework's model spans with the requests that they sent. LangChain does not say which of several parallel
 * calls is sending, so a request waits here until a span ends with its reply, or none is left that could.
 */
export class RequestPool<Span extends PooledSpan, Request extends PooledRequest<Span>> {
  readonly #open = new Set<Span>();
  readonly #requests = new Map<Request, Waiting<Span>>();
  readonly #paired = new WeakSet<Span>();
  readonly #certain: boolean;

  /** `certain` if every request is known to come from the pool's one span. */
  constructor(certain: boolean) {
    this.#certain = certain;
  }

  open(span: Span): this {
    this.#open.add(span);
    return this;
  }

  /** Keeps the request if an open span may have sent it, and returns that span. */
  offer(request: Request): Span | undefined {
    const sender = this.#senderOf(request);
    if (sender) this.#requests.set(request, { sender, ended: [] });
    return sender;
  }

  /** Takes the span out. Returns its request, if that can be told from the reply that the framework passed on. */
  close(span: Span, told: Reply): Request | undefined {
    if (!this.#open.delete(span) || this.#requests.size === 0) return undefined;
    for (const [request, waiting] of this.#requests) {
      if (waiting.sender === span) waiting.sender = this.#senderOf(request);
    }
    const possible = [...this.#requests.keys()].filter((request) => this.#maySend(span, request));
    const own = possible.findLast((request) => request.finished && sameReply(told, request.reply()));
    const request = own ?? this.#likeliest(span, told, possible);
    if (request) this.#requests.delete(request);
    request?.assignTo(span);
    return request;
  }

  /** Lets go of the requests that no open span can have sent. */
  release(): void {
    for (const [request, { sender, ended }] of this.#requests) {
      if (sender) continue;
      this.#requests.delete(request);
      if (request.rejected) continue;
      const span = ended.find((one) => !this.#paired.has(one));
      if (span) this.#paired.add(span);
      request.assignTo(span);
    }
  }

  #likeliest(span: Span, told: Reply, possible: Request[]): Request | undefined {
    const unrefuted = possible.filter((request) => this.#certain || !differInId(told, request.reply()));
    const unrivalled = unrefuted.filter((request) => !this.#requests.get(request)?.sender);
    const request =
      unrefuted.findLast((one) => sameReply(told, one.reply())) ??
      unrivalled.findLast(({ rejected }) => !rejected) ??
      unrivalled.at(-1);
    if (!request) for (const one of unrefuted) if (!one.rejected) this.#requests.get(one)?.ended.push(span);
    return request;
  }

  #senderOf(request: Request): Span | undefined {
    return [...this.#open].findLast((span) => this.#maySend(span, request));
  }

  #maySend(span: Span, { openedAt, orgId, run }: Request): boolean {
    if (this.#certain) return true;
    const inRun = run === undefined || run === span.run || run === span.parent?.run;
    return inRun && span.openedAt <= openedAt && (orgId === undefined || orgId === span.run.orgId);
  }
}

function differInId(one: Reply, other: Reply): boolean {
  return one.id !== undefined && other.id !== undefined && one.id !== other.id;
}

/** Frameworks differ from the seller on cached or on thinking tokens, but seldom on both. */
function sameReply(told: Reply, seen: Reply): boolean {
  if (told.id !== undefined && seen.id !== undefined) return told.id === seen.id;
  if (!told.usage || !seen.usage) return false;
  return told.usage.inputTokens === seen.usage.inputTokens || told.usage.outputTokens === seen.usage.outputTokens;
}
