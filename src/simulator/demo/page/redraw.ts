/** Changes only what differs, so that focus, a selection and a press under way all survive a streaming update. */
export function redraw(shown: HTMLElement, html: string): void {
  const wanted = Object.assign(shown.cloneNode() as HTMLElement, { innerHTML: html });
  const before = panelsOf(shown);
  for (const [key, panel] of panelsOf(wanted)) {
    const old = before.get(key);
    // The reader's choice holds until the card itself folds or unfolds the panel.
    if (old && old.dataset.expanded === panel.dataset.expanded) panel.open = old.open;
  }
  reconcile(shown, wanted);
}

function panelsOf(root: HTMLElement): Map<string | number, HTMLDetailsElement> {
  return new Map([...root.querySelectorAll("details")].map((panel, index) => [panel.dataset.id ?? index, panel]));
}

function reconcile(shown: Node, wanted: Node): void {
  const [olds, news] = [[...shown.childNodes], [...wanted.childNodes]];
  for (const [index, node] of news.entries()) {
    const old = olds[index];
    if (!old) shown.appendChild(node);
    else if (old.cloneNode().isEqualNode(node.cloneNode())) reconcile(old, node);
    else old.replaceWith(node);
  }
  for (const old of olds.slice(news.length)) old.remove();
}
