// Showing and drawing the parts of a live view in which faces do not count.

import { changed, query, request } from "./api.js";
import { attempt, notify } from "./dialog.js";
import { button, h, showAll, write } from "./dom.js";

const MIN_SIDE = 0.03;

export function place(element, [x, y, width, height]) {
  const [left, top, wide, tall] = [x, y, width, height].map((share) => `${100 * share}%`);
  Object.assign(element.style, { left, top, width: wide, height: tall });
  return element;
}

export function areaEditor(camera, stage) {
  const [shown, draft] = [h("div.areas"), h("div.area", { hidden: true })];
  const toggle = button("Ignore an area", () => setDrawing(!stage.classList.contains("drawing")));
  let [drawn, start] = [[], null];
  stage.append(shown, draft);

  function setDrawing(isOn) {
    stage.classList.toggle("drawing", isOn);
    write(toggle, isOn ? "Stop drawing" : "Ignore an area");
    if (isOn) notify("Drag over the part of the picture where faces should not count, such as a television or the street.");
  }

  const save = (areas) => request(`areas${query({ camera })}`, { method: "PUT", body: JSON.stringify(areas) }).finally(changed);
  const replace = (areas, text, before = drawn) => attempt(() => save(areas).then(() => [text, () => save(before)]));

  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = stage.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.round(1000 * Math.min(1, Math.max(0, share))));
  }

  function areaTo(event) {
    const [[x0, y0], [x1, y1]] = [start, pointOf(event)];
    return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)].map((value) => value / 1000);
  }

  stage.onpointerdown = (event) => {
    if (!stage.classList.contains("drawing") || event.target.closest("button")) return;
    start = pointOf(event);
    stage.setPointerCapture(event.pointerId);
  };
  stage.onpointermove = (event) => start && (place(draft, areaTo(event)).hidden = false);
  stage.onpointercancel = () => ([start, draft.hidden] = [null, true]);
  stage.onpointerup = (event) => {
    const area = start && areaTo(event);
    stage.onpointercancel();
    if (!area || Math.min(area[2], area[3]) < MIN_SIDE) return;
    setDrawing(false);
    replace([...drawn, area], "Faces there are ignored now.");
  };

  function areaBox([kind, area]) {
    const onclick = () => replace(drawn.filter((other) => `${other}` !== `${area}`), "That area is watched again.");
    const remove = kind === "drawn" && h("button", { type: "button", onclick, "aria-label": "Watch this area again" }, "×");
    return place(h(kind === "zones" ? "div.zone" : "div.area", remove), area);
  }

  return {
    button: toggle,
    update(areas, isOnline) {
      [drawn, toggle.disabled] = [areas.drawn, !isOnline];
      showAll(shown, Object.entries(areas).flatMap(([kind, some]) => some.map((area) => [kind, area])), areaBox);
    },
  };
}
