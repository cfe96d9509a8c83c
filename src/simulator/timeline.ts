interface Dated {
  createdAt: number;
}

export interface PageRequest<Item> {
  /** Times in milliseconds; `from` is inside the range and `until` is not. */
  from: number;
  until: number;
  newestFirst: boolean;
  size: number;
  /** The last item of the page before. */
  after?: Item;
}

/** Items in order of creation. A page costs the same however long the history is. */
export class Timeline<Item extends Dated> {
  readonly #items: Item[] = [];

  get first(): Item | undefined {
    return this.#items[0];
  }

  add(item: Item): void {
    this.#items.splice(this.#countBefore(item.createdAt + 1), 0, item);
  }

  page({ from, until, newestFirst, size, after }: PageRequest<Item>): { items: Item[]; hasMore: boolean } {
    const position = after && this.#items.indexOf(after, this.#countBefore(after.createdAt));
    const start = position === undefined || newestFirst ? this.#countBefore(from) : position + 1;
    const end = position === undefined || !newestFirst ? this.#countBefore(until) : position;
    const items = newestFirst
      ? this.#items.slice(Math.max(start, end - size), end).reverse()
      : this.#items.slice(start, Math.min(end, start + size));
    return { items, hasMore: end - start > size };
  }

  #countBefore(time: number): number {
    let [low, high] = [0, this.#items.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#items[middle] as Item).createdAt < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
