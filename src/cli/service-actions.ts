import { basename } from "node:path";
import which from "which";
import { ConfigEditor } from "../config/editor.ts";
import { commandFor, findProfile, type Profile, userPath } from "../config/profile.ts";
import { SetupError } from "../core/errors.ts";
import { troubleInService } from "../doctor/service.ts";
import { askResident } from "../resident/control.ts";
import { installService, uninstallService } from "../service/install.ts";
import { MANAGERS, nativeManager } from "../service/managers.ts";
import { isFleeting, planService, shellOnly } from "../service/plan.ts";
import { installedService, type ManagerName, type Service } from "../service/record.ts";
import { Interview } from "../setup/interview.ts";
import { reportStart, start } from "./start.ts";

interface InstallOptions {
  dryRun?: boolean;
  manager?: ManagerName;
  storeEnv?: boolean;
}

export async function install({ dryRun, manager = nativeManager(), storeEnv }: InstallOptions): Promise<void> {
  const profile = findProfile(process.env);
  const service = planService(profile, manager, process.env);
  if (dryRun) return printUnit(profile, service);

  await offerToStore(profile, storeEnv);
  const [trouble] = await troubleInService(service, process.env);
  if (trouble)
    throw new SetupError(`Nothing was installed, as Roost would not work in the service's environment. ${trouble}`);

  const wasRunning = await askResident(profile, "status");
  const { pid, connection } = await installService(profile, service).catch(async (error) => {
    if (wasRunning && !(await askResident(profile, "status"))) await start().catch(() => undefined);
    throw error;
  });
  const caveat = await MANAGERS[manager].caveat();
  console.log([`Installed the ${manager} service ${service.name}.`, caveat].filter(Boolean).join(" "));
  const node = await which("node", { path: service.env.PATH, nothrow: true });
  const fleeting = [service.script, node ?? ""].find(isFleeting);
  if (fleeting)
    console.log(`An upgrade may remove ${fleeting}. Run \`${commandFor(profile, "service install")}\` after one.`);
  reportStart(pid, connection);
}

export async function uninstall({ dryRun }: { dryRun?: boolean }): Promise<void> {
  const profile = findProfile(process.env);
  const service = installedService(profile);
  if (!service) return console.log(`The profile "${profile.name}" has no service.`);
  const files = MANAGERS[service.manager].files(service).map(({ path }) => path);
  if (dryRun) return console.log(`Would stop ${service.name} and remove ${files.join(" and ")}.`);
  for (const objection of await uninstallService(profile, service)) console.error(objection);
  console.log(`Removed the service ${service.name}. \`${commandFor(profile, "start")}\` runs Roost without one.`);
}

/** Standard output gets the files' text alone. */
function printUnit(profile: Profile, service: Service): void {
  for (const { path, text } of MANAGERS[service.manager].files(service)) {
    console.error(`Would write ${path}:`);
    process.stdout.write(text);
  }
  const names = shellOnly(profile, process.env).map(({ variable }) => variable);
  if (names.length > 0) console.error(`Would offer to store what only this shell holds: ${names.join(", ")}.`);
}

async function offerToStore(profile: Profile, given: boolean | undefined): Promise<void> {
  const found = shellOnly(profile, process.env);
  if (found.length === 0) return;
  const names = found.map(({ variable }) => variable).join(", ");
  const replaced = found.flatMap(({ key, replaces }) => (replaces ? [key] : [])).join(", ");
  const question = `The service will not see what only this shell holds: ${names}. Store that in the profile${replaced && `, in place of its own ${replaced}`}?`;
  if (!(given ?? (await new Interview().confirm(question, "--store-env or --no-store-env", { suggested: !replaced }))))
    return;
  const editor = new ConfigEditor(profile, process.env);
  for (const { variable, key } of found) {
    const value = process.env[variable]?.trim() ?? "";
    // The service starts in another folder, where a relative path would mean something else.
    const isPath = key === "workspace" || (key === "lark.cli" && basename(value) !== value);
    console.log(`Saved ${variable} in ${editor.set(key, isPath ? userPath(value) : value)}.`);
  }
}
