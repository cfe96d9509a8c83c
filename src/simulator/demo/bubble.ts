/** One message as it shows now. `html` holds no markup but the renderer's own. */
export interface Bubble {
  id: string;
  fromBot: boolean;
  html: string;
}

/** A press names its button twice, so that it misses if the card has changed meanwhile. */
export interface Press {
  messageId: string;
  position: number;
  label: string;
}
