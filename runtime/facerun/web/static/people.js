// The people screen: everybody who is enrolled, and the marked strangers.

import { get, query } from "./api.js";
import { button, clock, day, face, h, plural, showAll, write } from "./dom.js";
import { addPhotos } from "./upload.js";

export const coverOf = ({ cover }) => face(cover && `samples/${cover}/crop.jpg`);

export function lastSeen({ last_seen, present }, name) {
  if (!Object.hasOwn(last_seen, name)) return "";
  const { time, camera } = last_seen[name];
  const when = present.people.includes(name) ? "Here now" : `${day(time)}, ${clock(time)}`;
  return camera === "camera" ? when : `${when} · ${camera}`;
}

// Give `show` the household whenever the people may have changed.
export function following(show, status) {
  let [known, asked] = [null, 0];
  return async (state, isChanged) => {
    const now = JSON.stringify([state.people, state.last_seen, state.present]);
    if (!isChanged && now === known) return;
    known = now;
    const number = ++asked;
    try {
      const household = await get("household");
      if (number === asked) await show(household, state);
      write(status, "");
    } catch (error) {
      known = null;
      write(status, error.message);
    }
  };
}

export function peopleScreen() {
  const members = h("div.tiles.round", { "data-empty": "Nobody is enrolled. Add someone from a visit or from photos." });
  const [strangers, status] = [h("div.tiles.round"), h("p.detail", { role: "status" }, "Loading")];
  const about = h("p.detail", "These faces stay unnamed, even if they look like someone you know.");
  const marked = h("section.card", { hidden: true }, h("h2", "Marked strangers"), about, strangers);
  const advice = h("p.banner", { hidden: true }, "A better default is available. ", h("a", { href: "#device" }, "Upgrade"));
  let names = [];
  const add = button("Add from photos", () => addPhotos(names), ".primary");

  function show(household, state) {
    const named = household.people.filter(({ name }) => name).sort((a, b) => a.name.localeCompare(b.name));
    names = named.map(({ name }) => name);
    showAll(members, named.map((person) => ({ ...person, seen: lastSeen(state, person.name) })), tile);
    marked.hidden = !showAll(strangers, household.people.filter(({ name }) => !name), tile).length;
    advice.hidden = !household.better_default;
  }

  const card = h("section.card", h("div.heading", h("h2", "People"), add), members);
  return { element: h("div.stack", advice, card, marked, status), update: following(show, status) };
}

function tile(person) {
  return h(
    "a.tile",
    { href: `#person${query(person.name ? { name: person.name } : { id: person.person })}`, "data-focus": person.person },
    coverOf(person),
    h(person.name ? "bdi.name" : "bdi.name.unnamed", person.name ?? "Stranger"),
    h("span.detail", plural(person.photos, "photo")),
    h("bdi.detail", person.seen),
  );
}
