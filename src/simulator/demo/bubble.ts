/** One message, as the page receives it. `html` holds no markup but the renderer's own. */
export interface Bubble {
  fromBot: boolean;
  html: string;
}
