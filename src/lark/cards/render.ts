import type { Button, View } from "../../core/channel.ts";
import { mapView } from "../../core/delivery.ts";
import { head, oneLine } from "../../core/text.ts";
import { bytesAsString, neutralise } from "../markdown/escape.ts";

/** The platform allows 30,000 bytes of request; the rest is for the fields around the card. */
const MAX_BYTES = 29_400;
const MAX_LABEL_LENGTH = 90;
const COLOURS = { plain: "blue", attention: "orange", good: "green", bad: "grey" };

/** The typewriter shows `print_step` characters every `print_frequency_ms`. */
export function streamingConfig(charactersPerSecond: number = 60): object {
  const step = Math.max(1, Math.round(charactersPerSecond / 30));
  const frequency = Math.min(500, Math.round((1000 * step) / charactersPerSecond));
  return {
    streaming_mode: true,
    streaming_config: {
      print_frequency_ms: { default: frequency },
      print_step: { default: step },
      print_strategy: "fast",
    },
  };
}

/** Card JSON 2.0. `textId` names the element that holds the Markdown. */
export function renderCard(view: View, textId: string, config: object = {}): string {
  const text = { tag: "markdown", element_id: textId, content: neutralise(view.markdown, "card") };
  const {
    title,
    tone = "plain",
    steps,
    buttons = [],
    footer,
  } = mapView({ ...view, markdown: "" }, (label) => neutralise(label, "plain"));
  const render = (lines: string[]): string =>
    JSON.stringify({
      schema: "2.0",
      config: { update_multi: true, summary: { content: summary(view) }, ...config },
      header: title && { title: plainText(title), template: COLOURS[tone] },
      body: {
        elements: [
          steps && panel(steps.title, lines),
          text,
          buttons.length > 0 && row(buttons),
          footer && note(footer),
        ].filter(Boolean),
      },
    });

  for (let lines = steps?.lines ?? []; ; lines = ["…", ...lines.slice(Math.ceil(lines.length / 3) + 1)]) {
    const card = render(lines);
    if (lines.join("").length <= 1 || bytesAsString(card) <= MAX_BYTES) return card;
  }
}

function panel(title: string, lines: string[]): object {
  return {
    tag: "collapsible_panel",
    expanded: false,
    header: {
      title: plainText(title),
      icon: { tag: "standard_icon", token: "down-small-ccm_outlined" },
      icon_expanded_angle: -180,
    },
    elements: [note(lines.join("\n"))],
  };
}

function row(buttons: Button[]): object {
  const columns = buttons.map(({ label, command, style = "default" }) => ({
    tag: "column",
    width: "auto",
    elements: [
      {
        tag: "button",
        type: style,
        text: plainText(oneLine(label, MAX_LABEL_LENGTH)),
        // lark-cli drops a press whose value is not an object.
        behaviors: [{ type: "callback", value: { command } }],
      },
    ],
  }));
  return { tag: "column_set", flex_mode: "flow", columns };
}

function note(content: string): object {
  return { tag: "div", text: { ...plainText(content), text_size: "notation", text_color: "grey" } };
}

function plainText(content: string): object {
  return { tag: "plain_text", content };
}

/** What the chat list and the phone's notification show. */
function summary({ title, markdown }: View): string {
  return oneLine(head(title ?? markdown, 500).replace(/[<>*`#|]/g, ""), 60);
}
