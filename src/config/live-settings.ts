import { type AccessLevel, lowestAccess, type Role, ranksAs } from "../core/access.ts";
import { code } from "../core/markdown.ts";
import type { ChatType } from "../core/message.ts";
import { type Language, Trouble } from "../core/words.ts";
import { complaint, type DeclaredSetting, declaredSettings, valueAt, withValue } from "./setting-tree.ts";
import type { Settings } from "./settings.ts";

/** The scope of changes that hold in every chat. */
export const EVERYWHERE = "all";

export const CHAT_SETTINGS: DeclaredSetting[] = declaredSettings().filter(({ inChat }) => inChat);

/** A change made in a group is for that group; one made in a direct chat is for every chat. */
export function scopeOf(chat: { id: string; type: ChatType }): string {
  return chat.type === "group" ? chat.id : EVERYWHERE;
}

/** Where changes are kept. */
export interface ChangeStore {
  all<Value>(scope: string): Map<string, Value>;
  set(scope: string, name: string, value: unknown): void;
}

/** A checked change. Without a `value` it takes back an earlier one. */
export interface Change {
  setting: DeclaredSetting;
  scope: string;
  value?: unknown;
}

/** The settings as configured, under what has been changed in chat. */
export class LiveSettings {
  readonly #byScope = new Map<string, Settings>();

  constructor(
    readonly configured: Settings,
    private readonly store: ChangeStore,
    private readonly defaultLanguage: Language,
  ) {}

  /** `scope` is a chat's id. */
  in(scope: string = EVERYWHERE): Settings {
    const known = this.#byScope.get(scope);
    if (known) return known;
    const changes = this.changesIn(scope);
    const settings = CHAT_SETTINGS.reduce((tree, { key, path, schema }) => {
      const stored = changes.has(key) ? schema.safeParse(changes.get(key)) : undefined;
      return stored?.success ? withValue(tree, path, stored.data) : tree;
    }, this.#below(scope));
    this.#byScope.set(scope, settings);
    return settings;
  }

  language(chatId?: string): Language {
    return this.in(chatId).language ?? this.defaultLanguage;
  }

  access(chatId: string, role: Role): AccessLevel {
    const { access, memberAccess } = this.in(chatId);
    return lowestAccess(this.#ceiling(), access, ranksAs(role, "admin") ? access : memberAccess);
  }

  changesIn(scope: string): Map<string, unknown> {
    return this.store.all(`settings ${scope}`);
  }

  /** Throws a `Trouble` that names what is wrong. */
  check(scope: string, key: string, text?: string): Change {
    const setting = CHAT_SETTINGS.find((known) =>
      [known.key, known.env].some((name) => name?.toLowerCase() === key.toLowerCase()),
    );
    if (!setting) {
      throw new Trouble({
        en: `${code(key, 60)} is not a setting that can be changed in chat. \`/config\` lists those that can.`,
        zh: `${code(key, 60)} 不是可以在聊天中修改的设置。发送 \`/config\` 查看可修改的设置。`,
      });
    }
    const change = { setting, scope: setting.inChat === "global" ? EVERYWHERE : scope };
    return text === undefined ? change : { ...change, value: this.#parse(setting, text) };
  }

  widens({ setting, scope, value }: Change): boolean {
    const next = value ?? valueAt(this.#below(scope), setting.path);
    return String(next) !== String(valueAt(this.in(scope), setting.path)) && (setting.widens?.(next) ?? false);
  }

  apply({ setting, scope, value }: Change): void {
    this.store.set(`settings ${scope}`, setting.key, value);
    this.#byScope.clear();
  }

  #parse({ key, path, schema }: DeclaredSetting, text: string): unknown {
    const { data, error } = schema.safeParse(text);
    if (error) {
      const problem = error.issues.map(complaint).join("; ");
      const choices = error.issues.find((issue) => issue.code === "invalid_value")?.values.join("、");
      throw new Trouble({
        en: `\`${key}\` ${problem}.`,
        zh: `\`${key}\` 的值不合法${choices ? `，可选：${choices}` : `，请参考当前值 ${code(JSON.stringify(valueAt(this.in(), path)) ?? "1000")} 的写法`}。`,
      });
    }
    const ceiling = this.#ceiling();
    if ((key === "access" || key === "memberAccess") && lowestAccess(ceiling, data as AccessLevel) !== data) {
      throw new Trouble({
        en: `The highest level that can be chosen in chat is \`${ceiling}\`. \`maxAccess\` in config.json sets it.`,
        zh: `聊天中可选的最高级别是 \`${ceiling}\`，由 config.json 中的 \`maxAccess\` 决定。`,
      });
    }
    return data;
  }

  #ceiling(): AccessLevel {
    return this.configured.maxAccess ?? this.configured.access;
  }

  #below(scope: string): Settings {
    return scope === EVERYWHERE ? this.configured : this.in(EVERYWHERE);
  }
}
