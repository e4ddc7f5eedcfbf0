// The history screen: visits by day, person and camera.

import { download, get, query } from "./api.js";
import { attempt } from "./dialog.js";
import { button, day, h, showAll, write } from "./dom.js";
import { visitTile } from "./visit.js";

const PAGE = 60;

export function historyScreen(wanted) {
  const date = h("input", { type: "date", value: wanted.get("day") ?? "", onchange: filter });
  const [person, camera] = [h("select", { onchange: filter }), h("select", { onchange: filter })];
  const [days, regulars, status] = [h("div.days"), h("div.tiles"), h("p.detail", { role: "status" }, "Loading")];
  const returning = h("section.card", { hidden: true }, h("h2", "Strangers who have come again"), regulars);
  const more = Object.assign(button("Show earlier visits", () => load(pages + 1)), { hidden: true });
  const sheet = (text, by_day, name) => button(text, () => attempt(() => download(`visits.csv${query({ ...chosen(), by_day })}`, name)));
  let [pages, asked, latest] = [1, 0, null];

  function chosen() {
    const start = wanted.get("day") && new Date(`${wanted.get("day")}T00:00`);
    const end = start && new Date(start.getFullYear(), start.getMonth(), start.getDate() + 1);
    return { since: start?.toJSON(), until: end?.toJSON(), name: wanted.get("name"), camera: wanted.get("camera") };
  }

  function filter() {
    wanted = new URLSearchParams(query({ day: date.value, name: person.value, camera: camera.value }));
    history.replaceState(null, "", `#history?${wanted}`);
    load(1);
  }

  async function load(count) {
    const [number, visits] = [++asked, new Map()];
    try {
      let from = "";
      for (let page = 0; page < count && from !== null; page++) {
        const answer = await get(`visits${query({ ...chosen(), limit: PAGE, from })}`);
        for (const visit of answer.visits) visits.set(visit.id, visit);
        from = answer.more;
      }
      if (number !== asked) return;
      [pages, more.hidden] = [count, from === null];
      show([...visits.values()]);
      const unfiltered = !wanted.get("day") && !wanted.get("camera") && ["stranger", null].includes(wanted.get("name"));
      returning.hidden = !showAll(regulars, unfiltered ? (await get("returning")).slice(0, 12) : [], (one) => visitTile(one, { withDay: true })).length;
    } catch (error) {
      latest = null; // The next state tries again.
      write(status, error.message);
    }
  }

  function show(visits) {
    const names = [...new Set(visits.map((visit) => day(visit.arrived)))];
    showAll(days, names, (name) => h("section.card", h("h2", name), h("div.tiles"))).forEach((section, index) => {
      showAll(section.lastChild, visits.filter((visit) => day(visit.arrived) === names[index]), visitTile);
    });
    write(status, visits.length ? "" : `${wanted}` ? "No visit fits." : "Nobody has come by yet.");
  }

  function offer(select, key, options) {
    const value = wanted.get(key) ?? "";
    const all = options.some(([, other]) => other === value) ? options : [...options, [value, value]];
    showAll(select, all, ([text, one]) => new Option(text, one));
    select.value = value;
  }

  const filters = h("div.filters", h("label", "Day", date), h("label", "Person", person), h("label", "Camera", camera));
  const sheets = h("div.buttons.wide", sheet("Download visits", false, "visits.csv"), sheet("Download attendance", true, "attendance.csv"));
  return {
    element: h("div.stack", filters, returning, days, status, more, sheets),
    update(state, isChanged) {
      const cameras = new Set([...state.cameras.filter((one) => one.areas).map((one) => one.name), ...state.visits.map((one) => one.camera)]);
      offer(person, "name", [["All", ""], ["Strangers", "stranger"], ...state.people.map(({ name }) => [name, name])]);
      offer(camera, "camera", [["All", ""], ...[...cameras].sort().map((name) => [name, name])]);
      const now = JSON.stringify(state.visits);
      if (isChanged || now !== latest) {
        latest = now;
        load(pages);
      }
    },
  };
}
