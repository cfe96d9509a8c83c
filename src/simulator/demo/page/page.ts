import type { Bubble, Press } from "../bubble.ts";
import { redraw } from "./redraw.ts";

const find = <Found extends HTMLElement>(selector: string): Found => document.querySelector(selector) as Found;
const form = find<HTMLFormElement>("form");
const input = find<HTMLTextAreaElement>("textarea");
const picker = find<HTMLInputElement>("input");
const messages = find("#messages");
const scroller = find("main");
const state = find("#state");
const attached = new Map<HTMLImageElement, File>();

function show({ id, fromBot, html }: Bubble): void {
  const shown = document.getElementById(id);
  const isFollowing = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 60;
  if (shown) redraw(shown, html);
  else {
    messages.append(Object.assign(document.createElement("div"), { id, className: "message", innerHTML: html }));
    state.textContent = fromBot ? "" : "Roost is working…";
  }
  if (!shown || isFollowing) state.scrollIntoView();
}

async function press(button: HTMLButtonElement): Promise<void> {
  const pressed: Press = {
    messageId: button.closest(".message")?.id ?? "",
    position: Number(button.dataset.position),
    label: button.textContent ?? "",
  };
  await fetch("presses", { method: "POST", body: JSON.stringify(pressed) });
}

function attach(files: FileList | null | undefined): void {
  for (const file of [...(files ?? [])].filter(({ type }) => type.startsWith("image/"))) {
    const preview = Object.assign(new Image(), {
      className: "preview",
      src: URL.createObjectURL(file),
      title: "Click to remove",
    });
    preview.onclick = (): void => detach(preview);
    attached.set(preview, file);
    find("#previews").append(preview);
  }
}

function detach(preview: HTMLImageElement): void {
  attached.delete(preview);
  preview.remove();
  URL.revokeObjectURL(preview.src);
}

async function send(): Promise<void> {
  const body = new FormData();
  body.set("text", input.value.trim());
  for (const file of attached.values()) body.append("picture", file);
  if (!body.get("text") && attached.size === 0) return;
  form.reset();
  [...attached.keys()].forEach(detach);
  await fetch("messages", { method: "POST", body });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  void send();
});
input.addEventListener("keydown", (event) => {
  // While an input method is composing, Enter belongs to it.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});
document.addEventListener("paste", (event) => attach(event.clipboardData?.files));
picker.addEventListener("change", () => attach(picker.files));
messages.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLButtonElement) void press(target);
});
messages.addEventListener("load", () => state.scrollIntoView(), { capture: true });

const events = new EventSource("messages");
events.onopen = (): void => messages.replaceChildren();
events.onmessage = (event): void => show(JSON.parse(event.data));
events.onerror = (): void => state.replaceChildren("The demo has stopped.");

const model: string | null = await (await fetch("model")).json();
find("#model").textContent = model ? `Model: ${model}` : "Scripted model, not an AI";
input.focus();
