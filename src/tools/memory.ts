import * as z from "zod";
import { formatTime, quoteLines } from "../core/quoting.ts";
import { oneLine } from "../core/text.ts";
import { type Memory, type Remembered, type Scope, scopeOf } from "../store/memory.ts";
import { withoutSecrets } from "./memory-secrets.ts";
import { defineTool, enforce, type Tool, type ToolContext } from "./tool.ts";

const MAX_FACTS = 1000;
const FACTS_LISTED = 50;
const MATCHES = 10;
const EXCERPT_LENGTH = 700;
const LABELS = { fact: "fact", said: "the user said", answered: "you answered" };

const rememberSchema = z.object({
  fact: z.string().trim().min(1).max(500).describe("One sentence that stands by itself"),
});
const recallSchema = z.object({
  query: z.string().trim().max(200).default("").describe("A few keywords, with spaces between"),
});
const forgetSchema = z.object({ ids: z.array(z.coerce.number<number>().int()).min(1).max(20) });

/** `onForget` hears of a turn that forgot something, whose own words should not be kept in its place. */
export function memoryTools(memory: Memory, onForget: (context: ToolContext) => void): Tool[] {
  const remember = defineTool({
    name: "memory_remember",
    description:
      "Keep a lasting fact about the user or their work for later sessions. Only what the user told you, never a secret.",
    risk: "create",
    isOffered: ({ allowance }): boolean => !allowance,
    schema: rememberSchema,
    async run({ fact }, context): Promise<string> {
      if (withoutSecrets(fact, context.mask) !== fact)
        throw new Error("Refused: this looks like a secret, and secrets are not stored.");
      const scope = await permittedScope(context, `+ ${fact}`);
      const facts = memory.facts(scope);
      const same = facts.find(({ text, place }) => text === fact && place === scope.place);
      if (!same && facts.length >= MAX_FACTS) throw new Error(`There are ${MAX_FACTS} facts already. Forget some.`);
      return `Remembered as #${same?.id ?? memory.add(scope, "fact", fact)}.`;
    },
  });

  const recall = defineTool({
    name: "memory_recall",
    description: "Search remembered facts and earlier conversations with this user. Without a query, list the facts.",
    risk: "read",
    schema: recallSchema,
    async run({ query }, context): Promise<string> {
      const scope = await permittedScope(context, `? ${query || "*"}`);
      const found = query ? memory.search(scope, query, MATCHES) : memory.facts(scope, FACTS_LISTED);
      return found.map((item) => describe(item, query, scope)).join("\n") || "Nothing was found.";
    },
  });

  const forget = defineTool({
    name: "memory_forget",
    description: "Delete facts or earlier messages from memory, by the numbers that memory_recall gives.",
    risk: "create",
    isOffered: ({ allowance }): boolean => !allowance,
    schema: forgetSchema,
    async run({ ids }, context): Promise<string> {
      const count = memory.forget(await permittedScope(context, `- #${ids.join(", #")}`), ids);
      if (count === 0) throw new Error("There is nothing here with those numbers.");
      onForget(context);
      return `Forgot ${count} of ${ids.length}.`;
    },
  });
  return [remember, recall, forget];
}

async function permittedScope(context: ToolContext, detail: string): Promise<Scope> {
  const { starter, chat } = context;
  if (starter.role === "owner" && chat.type === "group") {
    const title = { en: "Use your memory of this group?", zh: "允许使用你在这个群里的记忆吗？" };
    const grant = { key: "memory", covers: { en: "any use of it here", zh: "在这里使用这份记忆" } };
    await enforce({ verdict: "ask", title, detail, decider: "owner", grant }, context);
  }
  return scopeOf(starter, chat);
}

function describe({ id, kind, place, text, at }: Remembered, query: string, scope: Scope): string {
  const where = place === scope.place ? "" : `, in group ${place}`;
  return `#${id}, ${formatTime(at)}${where}, ${LABELS[kind]}:\n${quoteLines(excerpt(text, query))}`;
}

/** The part of a long text round the first word that it shares with the query. */
export function excerpt(text: string, query: string, length: number = EXCERPT_LENGTH): string {
  const folded = text.toLowerCase();
  const places = query.split(/\s+/).map((word) => folded.indexOf(word.toLowerCase()));
  const start = text.length > length ? (places.find((place) => place >= 0) ?? 0) - Math.floor(length / 3) : 0;
  return oneLine(start > 0 ? `…${text.slice(start).replace(/^[\udc00-\udfff]/, "")}` : text, length);
}
