import * as z from "zod";
import { commandFor, type Profile } from "../config/profile.ts";
import type { Settings } from "../config/settings.ts";
import type { Finding } from "../core/finding.ts";
import type { Status } from "../core/status.ts";
import { MESSAGE_EVENT, PRESS_EVENT } from "../lark/cli/event-line.ts";
import { COMMENT_EVENT } from "../lark/comments/event.ts";
import { listsComments } from "../lark/events/cli-comments.ts";
import { RECALL_EVENT } from "../lark/events/socket-events.ts";
import { countConnections } from "../lark/events/vigil.ts";
import { type App, consoleLink, linkToAdd } from "./app.ts";
import { usesSocket } from "./features.ts";

const PUBLISHED = 1;

const versions = z.object({
  items: z
    .array(z.object({ status: z.number(), event_infos: z.array(z.object({ event_type: z.string() })).nullish() }))
    .nullish(),
});
const application = z.object({
  app: z.object({ callback_info: z.object({ subscribed_callbacks: z.array(z.string()).nullish() }).nullish() }),
});

export async function checkEvents(app: App, settings: Settings, profile: Profile): Promise<Finding[]> {
  const { items } = versions.parse(await read(app, "/app_versions", { page_size: "2" }));
  const published = items?.find(({ status }) => status === PUBLISHED);
  if (!published) {
    const text = { en: "The app has no published version.", zh: "应用还没有已发布的版本。" };
    const fix = { en: "Publish one in the developer console.", zh: "请在开发者后台发布。" };
    return [{ check: "events", state: "fail", text, fix, link: consoleLink(app) }];
  }
  const subscription = (check: string, event: string, lack: Finding["state"], en: string, zh: string): Finding =>
    published.event_infos?.some(({ event_type }) => event_type === event)
      ? { check, state: "ok", text: { en: `The app is subscribed to ${en}.`, zh: `应用已订阅${zh}。` } }
      : {
          check,
          state: lack,
          text: { en: `The app is not subscribed to ${en}.`, zh: `应用没有订阅${zh}。` },
          fix: { en: `Add the event \`${event}\`, then publish the app.`, zh: `请添加事件 \`${event}\` 并发布应用。` },
          link: linkToAdd(app, { events: [event] }),
        };
  const hearsComments = usesSocket(settings) || (await listsComments(app.cli));
  return [
    subscription("events", MESSAGE_EVENT, "fail", "messages", "消息"),
    ...(usesSocket(settings) ? [subscription("events", RECALL_EVENT, "off", "recalled messages", "消息撤回")] : []),
    hearsComments
      ? subscription("comments", COMMENT_EVENT, "warn", "document comments", "文档评论")
      : deafToComments(app, settings, profile),
  ];
}

export async function checkCallbacks(app: App): Promise<Finding> {
  const check = "callbacks";
  if (application.parse(await read(app, "")).app.callback_info?.subscribed_callbacks?.includes(PRESS_EVENT))
    return { check, state: "ok", text: { en: "The app is subscribed to button presses.", zh: "应用已订阅卡片按钮。" } };
  return {
    check,
    state: "warn",
    text: {
      en: "Buttons on cards do nothing, so their commands must be typed.",
      zh: "卡片按钮不可用，只能手动输入命令。",
    },
    fix: {
      en: `Add the callback \`${PRESS_EVENT}\`, then publish the app.`,
      zh: `请添加回调 \`${PRESS_EVENT}\` 并发布应用。`,
    },
    link: linkToAdd(app, { callbacks: [PRESS_EVENT] }),
  };
}

export async function checkRivals(app: App, resident: Status | undefined): Promise<Finding> {
  const check = "connection";
  const count = await countConnections(app.call, new AbortController().signal);
  if (count === undefined) throw new Error("Feishu did not say how many connections the app has");
  const rivals = count - (resident?.connection.state === "listening" ? 1 : 0);
  if (rivals <= 0)
    return {
      check,
      state: "ok",
      text: { en: "Nothing else is connected as this app.", zh: "没有其他程序连接这个应用。" },
    };
  return {
    check,
    state: "fail",
    text: {
      en: `Something else is connected as this app (${rivals}), and Feishu gives each message to one connection at random.`,
      zh: `另有 ${rivals} 个连接在使用这个应用，飞书会把每条消息随机交给其中一个。`,
    },
    fix: {
      en: "Stop the other program, on whichever machine it runs, or give it an app of its own. Roost then carries on by itself.",
      zh: "请停止那个程序（可能在别的机器上），或给它单独建一个应用。之后 Roost 会自动恢复。",
    },
  };
}

function deafToComments({ brand }: App, { app }: Settings, profile: Profile): Finding {
  const commands = [
    ...(app.secret ? [] : ["config set app.secret"]),
    ...(brand === "lark" && !app.domain ? ["config set app.domain lark"] : []),
    "config set events socket",
    "restart",
  ];
  const steps = commands.map((command) => `\`${commandFor(profile, command)}\``);
  return {
    check: "comments",
    state: "off",
    text: {
      en: "Document comments are not heard, as this lark-cli has no event for them.",
      zh: "收不到文档评论：这个版本的 lark-cli 没有对应的事件。",
    },
    fix: { en: `To turn them on, run ${steps.join(", then ")}.`, zh: `如需开启，请依次运行 ${steps.join("、")}。` },
  };
}

function read({ call, id }: App, below: string, query: Record<string, string> = {}): Promise<unknown> {
  const path = `/application/v6/applications/${id}${below}`;
  return call({ op: "api", method: "GET", path, query: { lang: "zh_cn", ...query } });
}
