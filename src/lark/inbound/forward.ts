import type { Body, Resource } from "../../core/message.ts";
import { attributed } from "../../core/quoting.ts";
import { attach, retell } from "../../core/resources.ts";
import { UNOPENED_FORWARD } from "./content.ts";
import { type Item, readItem } from "./item.ts";

const MAX_DEPTH = 10;

/** Rebuilds a merged forward from the flat list of everything inside it. */
export function readForward(containerId: string, items: Item[]): Body {
  const resources: Resource[] = [];
  const unread = byParent(containerId, items);

  function childrenOf(parentId: string, depth: number): string {
    const children = (unread.get(parentId) ?? []).sort((a, b) => a.create_time - b.create_time);
    // Each is taken once, so a cycle ends.
    unread.delete(parentId);
    return children.map((child) => entry(child, depth)).join("\n");
  }

  function entry(child: Item, depth: number): string {
    const message = readItem(child, containerId);
    const nested = child.msg_type === "merge_forward" && depth < MAX_DEPTH && childrenOf(child.message_id, depth + 1);
    return attributed(message, nested || retell(message, (resource) => attach(resources, resource)));
  }

  const text = childrenOf(containerId, 1);
  return text ? { text, resources, isSecondHand: true, isIncomplete: false } : UNOPENED_FORWARD;
}

function byParent(containerId: string, items: Item[]): Map<string, Item[]> {
  const children = new Map<string, Item[]>();
  for (const item of items) {
    if (item.message_id === containerId && !item.upper_message_id) continue;
    const parentId = item.upper_message_id ?? containerId;
    const siblings = children.get(parentId) ?? [];
    siblings.push(item);
    children.set(parentId, siblings);
  }
  return children;
}
