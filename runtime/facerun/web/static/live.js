// The live screen: each camera, who is there, and the latest visits.

import { areaEditor, place } from "./areas.js";
import { query, request } from "./api.js";
import { h, plural, showAll, showBlob, write } from "./dom.js";
import { visitTile } from "./visit.js";

const LATEST = 12;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function liveScreen() {
  const [cameras, visits] = [h("div.cameras"), h("div.tiles", { "data-empty": "Nobody has come by yet." })];
  const welcome = h("p.banner");
  const heading = h("div.heading", h("h2", "Latest visits"), h("a", { href: "#history" }, "All visits"));
  return {
    element: h("div.live", welcome, cameras, h("section.card", heading, visits)),
    update(state) {
      const views = showAll(cameras, state.cameras, cameraView, (camera) => camera.name);
      views.forEach((view, index) => view.update(state.cameras[index], state.cameras.length));
      showAll(visits, state.visits.slice(0, LATEST), (visit) => visitTile(visit, { withDay: true }));
      welcome.hidden = state.people.length > 0 && state.cameras.length > 0;
      write(welcome, state.cameras.length
        ? "Nobody is enrolled yet. Step in front of the camera, then choose your visit below to add your name."
        : "This device has no camera. Add people from photos under People, and other programs can ask who a face is.");
    },
  };
}

function cameraView({ name, areas }) {
  const [picture, boxes, message] = [h("img", { alt: `Live view of ${name}`, draggable: false }), h("div.boxes"), h("p.message")];
  const stage = h("div.stage", { hidden: true }, picture, boxes);
  const [present, editor] = [h("p.present", { "aria-live": "polite" }), areas && areaEditor(name, stage)];
  const title = h("h2", name);
  const view = h("section.card.camera", h("div.screen", stage, message), h("div.heading", h("div", title, present), editor?.button));
  let [inView, problem, restMs] = [false, null, 0];
  new IntersectionObserver((entries) => (inView = entries.at(-1).isIntersecting)).observe(view);

  async function follow(seen = "") {
    for (await pause(0); view.isConnected; await pause(restMs)) {
      try {
        if (document.hidden || !inView || problem || view.closest("[inert]")) throw new Error("no picture is wanted");
        const { data, header } = await request(`frame.jpg${query({ camera: name, after: `${seen}` })}`);
        const about = JSON.parse(header("X-Frame"));
        showBlob(picture, data);
        await picture.decode();
        seen = about.frame;
        stage.style.setProperty("--aspect", about.size[0] / about.size[1]);
        boxes.replaceChildren(...about.faces.map((one) => faceBox(one, about.size)));
        [stage.hidden, message.hidden] = [Boolean(problem), !problem];
      } catch {
        await pause(300); // The state says what is wrong.
      }
    }
  }

  view.update = (camera, count) => {
    [problem, restMs, title.hidden] = [camera.problem, count > 2 ? 200 : 0, count === 1 && name === "camera"];
    if (problem || !areas) [stage.hidden, message.hidden] = [true, false];
    write(message, problem ?? (areas ? "Waiting for a picture" : `Naming the people that ${camera.source} sees`));
    const { people, strangers } = camera.present;
    const here = [...people, ...(strangers ? [plural(strangers, "stranger")] : [])];
    write(present, problem ? "Offline" : here.length ? `Here now: ${here.join(", ")}` : "Nobody in view");
    editor?.update(camera.areas, !problem);
  };
  if (areas) follow();
  return view;
}

function faceBox({ name, box: [x, y, w, height] }, [wide, tall]) {
  const box = h(`div.box${name === null ? "" : ".named"}${y < 0.08 * tall ? ".high" : ""}`, h("bdi", name ?? "Stranger"));
  return place(box, [x / wide, y / tall, w / wide, height / tall]);
}
