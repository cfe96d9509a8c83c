import type { Body, Resource } from "./message.ts";

const MARKER = /\[(picture|file|voice|video) (\d{1,4})\]/g;

/** Adds a resource to the list, unless it is there, and returns what stands for it in the text. */
export function attach(resources: Resource[], resource: Resource): string {
  const number = resources.findIndex(({ key }) => key === resource.key) + 1 || resources.push(resource);
  return `[${resource.kind} ${number}]`;
}

/** The body's text, with other words in place of each resource's marker. */
export function replaceMarkers({ text, resources }: Body, replace: (resource: Resource) => string): string {
  return text.replace(MARKER, (marker, kind: string, number: string) => {
    const resource = resources[Number(number) - 1];
    return resource?.kind === kind ? replace(resource) : marker;
  });
}

/** The same, for a record of several messages, where one that cannot be read still takes its place. */
export function retell(body: Body, replace: (resource: Resource) => string): string {
  return body.unreadableKind ? `[unreadable message: ${body.unreadableKind}]` : replaceMarkers(body, replace);
}
