// Signing in, choosing the screen, and keeping the device's state fresh.

import { get, session } from "./api.js";
import { deviceScreen } from "./device.js";
import { write } from "./dom.js";
import { historyScreen } from "./history.js";
import { liveScreen } from "./live.js";
import { peopleScreen } from "./people.js";
import { personScreen } from "./person.js";

const $ = (id) => document.getElementById(id);
const [main, nav] = ["main", "nav"].map((tag) => document.querySelector(tag));
// A screen takes the query of its address and gives { element, update(state, isChanged) }.
const SCREENS = { live: liveScreen, history: historyScreen, people: peopleScreen, person: personScreen, device: deviceScreen };
let [screen, state, asked, answered, tries] = [null, null, 0, 0, 0];

function route() {
  // The link that a terminal shows carries the token after the #, which is never sent anywhere.
  if (location.hash.startsWith("#token=")) {
    session.token = decodeURIComponent(location.hash.slice("#token=".length));
    history.replaceState(null, "", "#live");
  }
  const [path, search] = location.hash.slice(1).split(/\?(.*)/s);
  const name = Object.hasOwn(SCREENS, path) ? path : "live";
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${name.replace("person", "people")}` ? "page" : null;
  document.querySelector("dialog")?.close();
  screen = SCREENS[name](new URLSearchParams(search));
  main.replaceChildren(screen.element);
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
  if (state) screen.update(state, true);
}

function showCondition(label, good, trouble = "") {
  write($("badge"), label);
  $("badge").classList.toggle("good", good);
  write($("trouble"), trouble);
  $("trouble").hidden = !trouble;
}

function showState(isChanged) {
  const { health, cameras } = state;
  const offline = cameras.filter((camera) => camera.problem).length;
  const trouble = health.model_problem ? "Model damaged" : offline && (offline > 1 ? "Cameras offline" : "Camera offline");
  const label = health.camera_caution ? "Key frames only" : cameras.length ? "Watching" : "Ready";
  showCondition(trouble || label, !trouble, [health.model_problem, ...health.problems].filter(Boolean).join(" "));
  write($("device"), health.device);
  document.title = `facerun ${health.device}`;
  screen.update(state, isChanged);
}

function showAccess({ locked = false, away = false }) {
  const wasLocked = !$("login").hidden;
  $("login").hidden = !locked;
  main.hidden = nav.hidden = locked || !state;
  main.inert = away; // What is shown is no longer so, and no button would work.
  document.body.classList.toggle("away", away);
  if (locked && !wasLocked) $("token").focus();
}

async function refresh(isChanged = false) {
  const [number, token] = [++asked, session.token];
  const answer = await get("state").catch((error) => error);
  if (number < answered || token !== session.token) return; // A slow answer must not undo a newer one.
  answered = number;
  if (!(answer instanceof Error)) {
    const wasAway = main.inert || main.hidden;
    state = answer;
    showAccess({});
    showState(isChanged || wasAway);
  } else if (answer.status === 401) {
    if (session.token) write($("login-error"), "The token that this browser had is no longer right.");
    [session.token, state] = ["", null];
    if ($("login").hidden) route(); // No face stays behind.
    showCondition("Locked", false);
    showAccess({ locked: true });
  } else {
    showCondition("No connection", false, "facerun does not answer: it may have stopped. Trying again.");
    if ($("login").hidden) showAccess({ away: true });
  }
}

$("reveal").onchange = () => ($("token").type = $("reveal").checked ? "text" : "password");
$("token").oninput = () => write($("login-error"), "");
$("login").onsubmit = async (event) => {
  event.preventDefault();
  const token = $("token").value.replace(/^.*#token=|[^!-~]/g, ""); // The whole link may be pasted.
  try {
    await get("token", { token });
    [session.token, $("token").value, tries] = [token, "", 0];
    write($("login-error"), "");
    refresh();
  } catch (error) {
    const wrong = error.status === 401 && `That token is wrong${++tries > 1 ? ` too (try ${tries})` : ""}.`;
    write($("login-error"), wrong || error.message);
    $("token").select();
  }
};

addEventListener("hashchange", route);
addEventListener("changed", () => refresh(true));
route();
// A tab that nobody looks at costs the device nothing.
for (;;) {
  if (!document.hidden) await refresh();
  await new Promise((resolve) => setTimeout(resolve, document.hidden ? 300 : 800));
}
