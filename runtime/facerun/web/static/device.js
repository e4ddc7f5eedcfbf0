// The device screen: its health, backups, the upgrade and the token.

import { change, changed, download, get, query, session } from "./api.js";
import { ask, attempt } from "./dialog.js";
import { button, duration, h, showAll } from "./dom.js";
import { following } from "./people.js";

const MAX_BYTES = 199e6;
const card = (title, text, ...buttons) => h("section.card", h("h2", title), h("p.detail", text), h("div.buttons.wide", buttons));

export function deviceScreen() {
  const [facts, status] = [h("dl"), h("p.detail", { role: "status" })];
  const better = card("A better default is available", "It names more people, and everybody moves to it from their stored pictures.", button("Upgrade", upgrade, ".primary"));
  better.hidden = true;
  const backup = () => attempt(() => download("backup", `facerun-${new Date().toJSON().slice(0, 10)}.zip`));
  const followHousehold = following((household) => (better.hidden = !household.better_default), status);
  return {
    element: h(
      "div.stack",
      better,
      h("section.card", h("h2", "Health"), facts),
      card("Backup", "One file with the people and their faces, but no visits. Keep it private.", button("Download a backup", backup), button("Restore", restore)),
      card("Token", "Other browsers and programs such as Double Take need it. Whoever has it can watch and change everything.", button("Show the token", showToken), session.token && button("Sign out", signOut)),
      status,
    ),
    update(state, isChanged) {
      showAll(facts, healthOf(state), ([key, value]) => h("div", h("dt", key), h("dd", value)));
      followHousehold(state, isChanged);
    },
  };
}

function healthOf({ health, cameras }) {
  const unit = (value, suffix) => value !== null && `${value} ${suffix}`;
  const rate = ({ areas, fps, dropped }) => (areas ? `${Math.round(fps)} frames a second` : `${dropped} messages dropped`);
  return [
    ...cameras.map((camera) => [camera.name, camera.problem ?? camera.caution ?? `${camera.source}, ${rate(camera)}`]),
    ["Running for", duration(health.uptime_s)],
    ["Memory", unit(health.memory_mb && Math.round(health.memory_mb), "MB")],
    ["Temperature", unit(health.temperature_c, "°C")],
    ["Free disk", unit(health.disk_free_gb, "GB")],
    ["Version", health.version],
  ].filter(([, value]) => value);
}

function upgrade() {
  ask({
    title: "Upgrade to the default?",
    body: [h("p", "This takes a few seconds, and the cameras keep watching. To be able to go back, download a backup first.")],
    verb: "Upgrade",
    insist: "Go on without them",
    act: async ({ signal, force }) => [["Upgraded.", ...(await change(`upgrade${query({ force })}`, { signal })).notes].join(" ")],
  });
}

function restore() {
  const [file, replace] = [h("input", { type: "file", accept: ".zip", required: true }), h("input", { type: "checkbox" })];
  ask({
    title: "Restore a backup",
    body: [
      h("p.detail", "Its people join those who are here. Whoever was forgotten stays forgotten."),
      h("label", "Backup", file),
      h("label.check", replace, "Replace instead: keep exactly the backup’s people. This cannot be undone."),
    ],
    verb: "Restore",
    async act({ signal, progress }) {
      if (file.files[0].size > MAX_BYTES) throw new Error("This file is over 200 MB. Use “facerun import” on the device.");
      const done = await change(`import${query({ replace: replace.checked })}`, { body: file.files[0], signal, progress });
      return [["Restored.", ...done.notes].join(" "), done.undo];
    },
  });
}

function showToken() {
  attempt(async () => {
    const input = h("input", { readOnly: true, value: (await get("token")).token, onfocus: () => input.select() });
    ask({ title: "The token", body: [h("label", "Token", input)] });
  });
}

function signOut() {
  session.token = "";
  changed();
}
