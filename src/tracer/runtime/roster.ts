/** An item's place in a roster. */
export interface Place<Item> {
  readonly item: Item;
  /** Undefined once the item has been removed. */
  roster: Roster<Item> | undefined;
  before: Place<Item> | undefined;
  after: Place<Item> | undefined;
}

/** What is under way, in order of arrival. Unlike a `Set`, it hashes nothing and keeps no trace of what has left. */
export class Roster<Item> {
  size = 0;
  #first: Place<Item> | undefined;
  #last: Place<Item> | undefined;

  get first(): Item | undefined {
    return this.#first?.item;
  }

  get last(): Item | undefined {
    return this.#last?.item;
  }

  add(item: Item): Place<Item> {
    const place: Place<Item> = { item, roster: this, before: this.#last, after: undefined };
    if (this.#last) this.#last.after = place;
    else this.#first = place;
    this.#last = place;
    this.size++;
    return place;
  }

  remove(place: Place<Item> | undefined): void {
    if (place?.roster !== this) return;
    const { before, after } = place;
    if (before) before.after = after;
    else this.#first = after;
    if (after) after.before = before;
    else this.#last = before;
    place.roster = place.before = place.after = undefined;
    this.size--;
  }

  /** A copy, so that items may come and go while it is read. */
  items(): Item[] {
    const items: Item[] = [];
    for (let place = this.#first; place; place = place.after) items.push(place.item);
    return items;
  }
}
