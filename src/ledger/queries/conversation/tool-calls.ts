import type { Turn, TurnPlace } from '../shapes.js';
import type { ToolPart } from './messages.js';

export type ToolTurn = Extract<Turn, { type: 'tool' }>;

const HANDS_OFF = /transfer|handoff/i;

/** Makes one turn of a tool call, which a model's reply, the tool's own span and later histories may each tell of. */
export class ToolCalls {
  readonly #byId = new Map<string, ToolTurn>();
  /** This run's calls that only a message has told of so far, and those that only a span has. */
  #withoutSpan: ToolTurn[] = [];
  #withoutMessage: ToolTurn[] = [];

  startRun(): void {
    [this.#withoutSpan, this.#withoutMessage] = [[], []];
  }

  /** The turn of a call that has been told of before. */
  known({ id, name }: ToolPart): ToolTurn | undefined {
    const turn = this.#byId.get(id as string) ?? take(this.#withoutMessage, (each) => each.name === name);
    if (turn && id) this.#byId.set(id, turn);
    return turn;
  }

  /** A new turn, for a call in a message. */
  asked({ id, name = 'unnamed', value }: ToolPart, place: TurnPlace): ToolTurn {
    const turn: ToolTurn = { ...place, type: 'tool', name, input: value, status: 'unanswered' };
    if (id) this.#byId.set(id, turn);
    if (!place.earlier) this.#withoutSpan.push(turn);
    return turn;
  }

  /** Takes a tool's span. It returns the turn in which a message asked for the call, which this one replaces. */
  ran(turn: ToolTurn, id: string | undefined): ToolTurn | undefined {
    const sameId = this.#byId.get(id as string);
    const asked =
      take(this.#withoutSpan, (each) => each === sameId) ?? take(this.#withoutSpan, ({ name }) => name === turn.name);
    if (asked) return Object.assign(asked, turn, { input: turn.input ?? asked.input });
    if (id) this.#byId.set(id, turn);
    else this.#withoutMessage.push(turn);
    return undefined;
  }

  /** Takes a result in a message. */
  answered({ id, value }: ToolPart, lastAsked: ToolTurn | undefined): void {
    const turn = id ? this.#byId.get(id) : lastAsked;
    if (!turn || turn.error !== undefined) return;
    turn.output ??= value;
    if (turn.status === 'unanswered') turn.status = undefined;
  }

  /** The call by which a model asked for a handoff, which has a turn of its own. */
  handedOff(from: string): ToolTurn | undefined {
    return take(this.#withoutSpan, ({ agent, name }) => agent === from && HANDS_OFF.test(name));
  }

  /** The calls that a paused run waits for. */
  pause(): void {
    for (const turn of this.#withoutSpan) if (turn.status === 'unanswered') turn.status = 'paused';
  }
}

function take(turns: ToolTurn[], matches: (turn: ToolTurn) => boolean): ToolTurn | undefined {
  const index = turns.findIndex(matches);
  return index < 0 ? undefined : turns.splice(index, 1)[0];
}
