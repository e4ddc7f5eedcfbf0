// One person's screen, or one marked stranger's: their faces, and every way to correct them.

import { change, get, query } from "./api.js";
import { ask, attempt, nameField } from "./dialog.js";
import { button, day, face, h, plural, showAll, write } from "./dom.js";
import { coverOf, following, lastSeen } from "./people.js";
import { addPhotos } from "./upload.js";

const go = (hash) => location.replace(hash);
const goTo = (name) => go(`#person${query({ name })}`);

export function personScreen(wanted) {
  const [name, id] = [wanted.get("name"), wanted.get("id")];
  const whose = name ? { name } : { stranger: 1 };
  const [cover, about, status] = [h("div"), h("p.detail"), h("p.detail", { role: "status" }, "Loading")];
  const [tiles, count] = [h("div.tiles"), h("span")];
  const bar = h("div.selection", { hidden: true }, count, button("Move to…", move), button("Remove", remove));
  let [person, others, samples] = [null, [], []];
  const selected = () => [...tiles.querySelectorAll("[aria-pressed=true]")].map((tile) => tile.dataset.focus);

  function showSelection() {
    bar.hidden = !selected().length;
    write(count, `${selected().length} selected`);
  }

  function sampleTile({ sample, added, source }) {
    const onclick = () => {
      tile.setAttribute("aria-pressed", tile.getAttribute("aria-pressed") !== "true");
      showSelection();
    };
    const tile = h(
      "button.tile",
      { type: "button", onclick, "aria-pressed": false, "data-focus": sample },
      face(`samples/${sample}/crop.jpg`),
      h("span.detail", added ? day(added) : "No picture was kept"),
      h("bdi.detail", source),
    );
    return tile;
  }

  async function show(household, state) {
    const found = household.people.find((one) => (name ? one.name === name : one.person === id && !one.name));
    if (!found) return element.isConnected && !document.querySelector("dialog") && go("#people");
    [person, others] = [found, household.people.map((one) => one.name).filter((other) => other && other !== name)];
    samples = (await get(`samples${query(whose)}`)).filter((sample) => name || sample.person === id);
    showAll(cover, [{ cover: person.cover }], coverOf);
    showAll(tiles, samples, sampleTile, ({ sample }) => sample);
    write(about, [plural(person.photos, "photo"), name && lastSeen(state, name)].filter(Boolean).join(" · "));
    actions.inert = false;
    showSelection();
  }

  function rename(merge) {
    const field = merge ? nameField(others, { label: "The same person as" }) : nameField([], { label: "New name", value: name });
    ask({
      title: merge ? `Merge ${name}` : `Rename ${name}`,
      body: [field, merge && h("p.detail", "Their photos and visits go to that person.")],
      verb: merge ? "Merge" : "Rename",
      insist: "Merge them",
      failed: (error) => void (error.forcible = Boolean(error.taken)),
      async act({ signal, force }) {
        const done = await change(`people/rename${query({ name, to: field.name(), merge: merge || force })}`, { signal });
        goTo(done.name);
        return [`${name} is now ${done.name}.`, done.undo && (() => done.undo().then(() => goTo(name)))];
      },
    });
  }

  function move(_, ids = selected()) {
    const field = nameField(others, { label: "Who is this?", required: !name });
    ask({
      title: `Move ${plural(ids.length, "photo")}`,
      body: [
        h("div.strip", ids.slice(0, 12).map((one) => face(`samples/${one}/crop.jpg`))),
        field,
        name && h("p.detail", "Leave it empty for a stranger, who will stay unnamed."),
      ],
      verb: "Move",
      async act({ signal }) {
        const done = await change(`samples/move${query({ id: `${ids}`, to: field.name(), stranger: !field.name() })}`, { signal });
        if (ids.length === samples.length) go("#people");
        return [`Moved ${plural(ids.length, "photo")} to ${done.name ?? "the marked strangers"}.`, done.undo];
      },
    });
  }

  function remove(_, ids = selected()) {
    if (name && ids.length === samples.length) return forget(); // Nobody is left without a photo.
    attempt(async () => {
      const done = await change(`samples${query({ ...whose, id: `${ids}` })}`, { method: "DELETE" });
      return [`Removed ${plural(ids.length, "photo")}.`, done.undo];
    });
  }

  function forget() {
    const trace = "This model was fitted on their photos, and keeps a trace of them until you upgrade it or train it again.";
    ask({
      title: `Forget ${name}?`,
      body: [h("p", "Their photos and their visits are erased. This cannot be undone."), person.fitted && h("p", trace)],
      verb: "Forget",
      danger: true,
      async act({ signal }) {
        await change(`people${query({ name, force: person.fitted })}`, { method: "DELETE", signal });
        go("#people");
        return [`Forgot ${name}.`];
      },
    });
  }

  const all = () => samples.map(({ sample }) => sample);
  const actions = h("div.buttons.wide", { inert: true }, name ? [
    button("Add photos", () => addPhotos([], name)),
    h("a.button", { href: `#history${query({ name })}` }, "Visits"),
    button("Rename", () => rename(false)),
    button("Merge", () => rename(true)),
    button("Forget", forget, ".warning"),
  ] : [button("Give a name", () => move(null, all())), button("Remove the mark", () => remove(null, all()), ".warning")]);
  const element = h(
    "div.stack",
    h("a.back", { href: "#people" }, "‹ People"),
    h("section.card", h("div.profile.round", cover, h("div", h("h2", h("bdi", name ?? "Marked stranger")), about)), actions),
    h("section.card", h("h2", "Faces"), h("p.detail", "Choose any that are wrong, to move or remove them."), tiles),
    status,
    bar,
  );
  return { element, update: following(show, status) };
}
