import * as z from "zod";
import { packagePath } from "./package.ts";
import { settingInfo } from "./setting-kinds.ts";
import { settingsSchema } from "./settings.ts";

export function schemaFile(): string {
  return packagePath("docs", "config.schema.json");
}

/** What editors check config.json against. */
export function configJsonSchema(): object {
  const schema = z.toJSONSchema(settingsSchema, {
    io: "input",
    target: "draft-7",
    override({ zodSchema, jsonSchema }): void {
      const info = settingInfo.get(zodSchema);
      if (info) jsonSchema.description = info.about;
    },
  });
  return {
    ...schema,
    title: "Roost's config.json",
    allowComments: true,
    allowTrailingCommas: true,
    properties: { $schema: { type: "string" }, ...schema.properties },
    // A dot in a key stands for nesting.
    patternProperties: { "\\.": {} },
  };
}
