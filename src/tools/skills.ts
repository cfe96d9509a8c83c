import { join } from "node:path";
import * as z from "zod";
import { codeOf, messageOf } from "../core/errors.ts";
import { head } from "../core/text.ts";
import { newFolderIn } from "../media/files.ts";
import { type Bounds, readText } from "../skills/files.ts";
import type { LarkSkills } from "../skills/lark.ts";
import type { Skill, StoredSkill } from "../skills/skill.ts";
import { copyTree, filesOf, inside } from "../skills/tree.ts";
import { defineTool, enforce, type Tool, type ToolContext } from "./tool.ts";

const PAGE_LENGTH = 18_000;
const FILES_LISTED = 100;
/** Past this, a skill is listed by its name alone. */
const LISTING_LENGTH = 16_000;

const LARK_TIP =
  "[Run these commands with the lark tool, which handles login and confirmation. Read a linked file with this tool's path.]";

const schema = z.object({
  name: z.string().trim().optional().describe("Leave out to list the skills"),
  path: z.string().min(1).optional().describe("Another file of the skill, as it links to it"),
  offset: z.coerce.number<number>().int().min(0).default(0).describe("Where to go on in a long file"),
  copy: z.boolean().optional().describe("Put its files where bash can run them, and return that folder"),
});
const noArguments = z.object({});

/** `guarded` are the owner's own skills in a group, which are not listed and need a yes. */
export function skillTool(skills: Skill[], guarded: Skill[], lark: LarkSkills): Tool {
  return defineTool({
    name: "skill",
    description: "Read a skill: instructions for one kind of task. Do so before you start on such a task.",
    risk: "read",
    schema,
    async run({ name, path, offset, copy }, context): Promise<string> {
      if (!name) return listSkills(skills);
      const skill = [...guarded, ...skills].find((known) => known.name === name.toLowerCase());
      if (!skill) throw new Error(`There is no skill "${name}". Use one of: ${skills.map((s) => s.name).join(", ")}.`);
      if (guarded.includes(skill)) await askForPersonal(context, `skill ${skill.name}`);
      const { place } = skill;
      if (place && copy) return copyOut(skill.name, place, context.files.attachments);

      const whole = context.mask(
        place ? await readFrom(place, path) : `${LARK_TIP}\n${await lark.read(skill.name, path)}`,
      );
      const page = head(whole.slice(offset), PAGE_LENGTH);
      const next = offset + page.length;
      return next < whole.length ? `${page}\n[There is more. The next offset is ${next}.]` : page;
    },
  });
}

/** For the owner's turns whose prompt does not hold their profile files. */
export function personalTool(files: string[], text: string): Tool {
  return defineTool({
    name: "personal_context",
    description:
      "Read the user's personal instructions, their notes on themselves and the list of their private skills.",
    risk: "read",
    schema: noArguments,
    async run(_args, context): Promise<string> {
      if (context.chat.type === "group") await askForPersonal(context, files.join(", "));
      return text;
    },
  });
}

export function listSkills(skills: Skill[]): string {
  let length = 0;
  return skills
    .map(({ name, description }) => {
      length += name.length + description.length;
      return length > LISTING_LENGTH ? `- ${name}` : `- ${name}: ${description}`;
    })
    .join("\n");
}

function askForPersonal(context: ToolContext, detail: string): Promise<void> {
  const title = {
    en: "Use your private files here? Others in this group could then learn what they say.",
    zh: "允许在这里使用你的私人文件吗？之后群里的其他人可能得知其中的内容。",
  };
  const grant = {
    key: "profile files",
    covers: { en: "all your profile files and skills", zh: "你所有的私人文件和技能" },
  };
  return enforce({ verdict: "ask", title, detail, decider: "owner", grant }, context);
}

async function readFrom(place: StoredSkill["place"], path: string = place.file): Promise<string> {
  const bounds = boundsOf(place);
  const isMain = path === place.file;
  let text: string;
  try {
    text = readText(join(place.folder, path), isMain ? place.bounds : bounds);
  } catch (error) {
    throw new Error(`${path}: ${codeOf(error) === "ENOENT" ? "the skill has no such file" : messageOf(error)}`);
  }
  const others = isMain ? (await filesOf(place.folder, bounds)).filter((file) => file !== path) : [];
  return others.length > 0 ? `${text}\n[Its other files: ${others.slice(0, FILES_LISTED).join(", ")}]` : text;
}

/** Roost's state is hidden from the sandbox, all but the conversation's attachments. */
async function copyOut(name: string, place: StoredSkill["place"], attachments: string): Promise<string> {
  const folder = await newFolderIn(attachments, `skill-${name}`);
  await copyTree(place.folder, folder, boundsOf(place));
  return folder;
}

function boundsOf({ folder, bounds }: StoredSkill["place"]): Bounds {
  const isInside = inside(folder);
  return (real) => isInside(real) && bounds(real);
}
