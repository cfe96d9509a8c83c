import { Resident } from "../resident/resident.ts";
import { checkSetup } from "../resident/setup.ts";

export async function run(): Promise<never> {
  const resident = new Resident(await checkSetup(process.env), {
    echo: (line): void => console.error(line),
    onConnection(connection): void {
      if (process.connected) process.send?.({ connection }, () => undefined);
    },
  });
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => resident.stop());
  process.on("uncaughtException", (error) => resident.fail(error));
  await resident.run();
  process.exit(0);
}
