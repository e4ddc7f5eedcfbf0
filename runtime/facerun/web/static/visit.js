// One visit as a tile, and saying who it was.

import { change, get, query } from "./api.js";
import { ask, attempt, nameField } from "./dialog.js";
import { button, clock, day, duration, face, h, plural } from "./dom.js";

const pictureOf = (visit) => face(`visits/${visit.id}/thumbnail.jpg`);
const where = ({ camera }) => (camera === "camera" ? "" : camera);

export function visitTile(visit, { withDay = false } = {}) {
  const date = withDay && day(visit.arrived) !== "Today" && day(visit.arrived);
  return h(
    "button.tile",
    { type: "button", onclick: () => attempt(() => open(visit)), "data-focus": visit.id },
    pictureOf(visit),
    visit.times > 1 && h("span.flag", `${visit.times} times`),
    h(visit.name ? "bdi.name" : "bdi.name.unnamed", visit.name ?? "Stranger"),
    visit.left === null ? h("span.detail.here", "Here now") : h("span.detail", [date, clock(visit.arrived)].filter(Boolean).join(", ")),
    h("bdi.detail", where(visit)),
  );
}

async function open(visit) {
  const names = (await get("people")).map(({ name }) => name);
  const stay = visit.left && duration((new Date(visit.left) - new Date(visit.arrived)) / 1000);
  const about = h("p.detail", [`${day(visit.arrived)}, ${clock(visit.arrived)}`, stay, where(visit)].filter(Boolean).join(" · "));
  const portrait = h("div.portrait", pictureOf(visit), about);
  if (!visit.enrollable) {
    ask({ title: visit.name ?? "Stranger", body: [portrait, h("p", "This visit gave no clear view of the face, so it cannot be added.")] });
  } else if (visit.name) {
    const wrong = button("That is not them", () => {
      dialog.close();
      correct(visit, names, portrait);
    });
    const link = h("a.button", { href: `#person${query({ name: visit.name })}` }, "See their photos");
    const dialog = ask({ title: visit.name, body: [portrait, h("div.buttons.wide", link, wrong)] });
  } else {
    await add(visit, names, portrait);
  }
}

async function add(visit, names, portrait) {
  const [field, all] = [nameField(names), h("input", { type: "checkbox", checked: true })];
  const group = visit.times > 1 && (await get(`visits${query({ with: visit.id, limit: 12 })}`)).visits;
  ask({
    title: "Who is this?",
    body: [
      portrait,
      group && h("div.strip", group.map(pictureOf)),
      group && h("label.check", all, `This face has come ${visit.times} times. Name all of those visits.`),
      field,
    ],
    verb: "Add this person",
    async act({ signal, force }) {
      const done = await change(`visits/${visit.id}/enroll${query({ name: field.name(), force, alone: !all.checked })}`, { signal });
      return [`Added ${done.name}${done.visits ? `, with ${plural(done.visits, "visit")}` : ""}.`, done.undo];
    },
  });
}

function correct(visit, names, portrait) {
  const field = nameField(names.filter((name) => name !== visit.name), { label: "Who is it?", required: false });
  ask({
    title: `This is not ${visit.name}?`,
    body: [portrait, field, h("p.detail", "Leave it empty for a stranger, who will stay unnamed.")],
    verb: "Correct it",
    insist: "Correct it anyway",
    async act({ signal, force }) {
      const done = await change(`visits/${visit.id}/${field.name() ? "enroll" : "stranger"}${query({ name: field.name(), force })}`, { signal });
      return [done.name ? `That visit is now ${done.name}’s.` : "Marked as a stranger.", done.undo];
    },
  });
}
