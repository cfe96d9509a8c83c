import { launchd } from "./launchd.ts";
import type { Manager } from "./manager.ts";
import type { ManagerName } from "./record.ts";
import { schtasks } from "./schtasks.ts";
import { systemd } from "./systemd.ts";

export const MANAGERS: Record<ManagerName, Manager> = { systemd, launchd, schtasks };

export function nativeManager(): ManagerName {
  if (process.platform === "darwin") return "launchd";
  return process.platform === "win32" ? "schtasks" : "systemd";
}
