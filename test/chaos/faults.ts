const FAULTS = {
  "429": { kind: "error", code: 99991400, status: 429 },
  "500": { kind: "error", code: 2200, status: 500 },
  "502": { kind: "bad-gateway" },
  "reply reset": { kind: "lost-reply", by: "reset" },
  "reply never sent": { kind: "lost-reply", by: "silence" },
};
const WEIGHTS = { "429": 2, "500": 2, "502": 2, "reply reset": 3, "reply never sent": 1 };
const SHARE_OF_CALLS = 0.06;
const NO_HISTORY_SCOPE = { kind: "error", code: 230027, status: 400 };

/** What goes wrong with calls to Feishu, on every route alike. */
export function injectFaults({ gateway }, closedGroups, random, note) {
  const weather = { isOn: false, outageUntil: 0 };
  const nextFault = random.deck(WEIGHTS);
  gateway.faults = (route, _body, query) => {
    // The scope belongs to the app, so refusing it group by group lets one run cover apps of both kinds.
    if (route === "list" && closedGroups.some(({ chatId }) => chatId === query.get("container_id")))
      return NO_HISTORY_SCOPE;
    const isOut = Date.now() < weather.outageUntil;
    if (!isOut && !(weather.isOn && random.chance(SHARE_OF_CALLS))) return undefined;
    const name = isOut ? random.pick(["500", "502"]) : nextFault();
    note(`call: ${name}`);
    return FAULTS[name];
  };
  return weather;
}
