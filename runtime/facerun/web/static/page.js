// Names reach the page only through textContent, never as markup.

const $ = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const named = (name) => `?${new URLSearchParams({ name })}`;
const FEW_VISITS = 5;
let allVisits = false;

// The link that a terminal shows carries the token after the #, which is never sent anywhere.
if (location.hash.startsWith("#token=")) {
  localStorage.token = decodeURIComponent(location.hash.slice("#token=".length));
  history.replaceState(null, "", location.pathname);
}

// A header, not a cookie: browsers send cookies to every port of a host, and on other sites' behalf.
async function api(path, options = {}) {
  const headers = localStorage.token ? { Authorization: `Bearer ${localStorage.token}` } : {};
  const signal = options.method ? undefined : AbortSignal.timeout(8000);
  const response = await fetch(`api/${path}`, { ...options, headers, signal });
  if (response.ok) return response;
  throw Object.assign(new Error((await response.json()).error), { status: response.status });
}

function element(tag, text, ...children) {
  const made = document.createElement(tag);
  made.textContent = text;
  made.append(...children);
  return made;
}

function write(target, text) {
  if (target.textContent !== text) target.textContent = text; // Screen readers repeat whatever is rewritten.
}

function showImage(image, blob) {
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(blob);
}

// Rows are kept between refreshes, so a tap or the keyboard's focus is not lost.
function showRows(list, template, items, keyOf, fill) {
  const old = new Map([...list.children].map((row) => [row.dataset.key, row]));
  items.forEach((item, index) => {
    const row = old.get(keyOf(item)) ?? $(template).content.firstElementChild.cloneNode(true);
    old.delete((row.dataset.key = keyOf(item)));
    fill((selector) => row.querySelector(selector), item);
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] ?? null);
  });
  for (const row of old.values()) {
    URL.revokeObjectURL(row.querySelector("img")?.src);
    row.remove();
  }
}

function duration(seconds) {
  for (const [unit, length] of [["day", 86400], ["hour", 3600], ["minute", 60]]) {
    if (seconds >= length) return plural(Math.floor(seconds / length), unit);
  }
  return plural(Math.max(1, Math.round(seconds)), "second");
}

function when({ arrived, left }) {
  const inFile = typeof arrived === "number";
  const start = new Date(arrived);
  const day = start.toDateString() === new Date().toDateString() ? {} : { dateStyle: "medium" };
  const time = inFile ? `At ${arrived.toFixed(1)} s` : start.toLocaleString([], { ...day, timeStyle: "short" });
  if (left === null) return `${time}, still here`;
  return `${time}, ${duration(inFile ? left - arrived : (new Date(left) - start) / 1000)}`;
}

function notify(text) {
  Object.assign($("notice"), { textContent: text, hidden: false, onclick: () => ($("notice").hidden = true) });
  clearTimeout(notify.timer);
  notify.timer = setTimeout($("notice").onclick, 3000 + 60 * text.length);
}

// `name` is "required", "optional" or absent. `act` does the work and returns what to tell the user.
function ask({ title, text, verb, face, name, photos, danger, act }) {
  $("dialog-form").reset();
  write($("dialog-title"), title);
  write($("dialog-text"), text);
  write($("dialog-error"), "");
  Object.assign($("confirm"), { textContent: verb, className: danger ? "danger" : "primary" });
  Object.assign($("dialog-face"), face ? { src: face, hidden: false } : { hidden: true });
  $("name-row").hidden = $("name").disabled = name === undefined;
  $("photos-row").hidden = $("photos").disabled = !photos;
  $("name").required = name === "required";
  $("dialog-form").onsubmit = async (event) => {
    event.preventDefault();
    $("confirm").disabled = true;
    try {
      notify(await act($("name").value));
      $("dialog").close();
      refresh();
    } catch (error) {
      write($("dialog-error"), error.status || error instanceof RangeError ? error.message : "The device does not answer.");
    }
    $("confirm").disabled = false;
  };
  $("dialog").showModal();
}

const post = async (path, body) => (await api(path, { method: "POST", body })).json();

function fillVisit(part, visit) {
  write(part(".name"), visit.name ?? "Stranger");
  part(".name").classList.toggle("unnamed", visit.name === null);
  write(part(".detail"), when(visit));
  const image = part(".face");
  if (image.dataset.name !== `${visit.name}`) {
    image.dataset.name = `${visit.name}`;
    api(`visits/${visit.id}/thumbnail.jpg`)
      .then(async (response) => showImage(image, await response.blob()))
      .catch(() => delete image.dataset.name);
  }
  part(".actions").hidden = visit.corrected || !visit.enrollable;
  part(".add").hidden = visit.name !== null;
  part(".wrong").hidden = visit.name === null;
  part(".add").onclick = () => ask({
    title: "Who is this?",
    text: "Give a new name, or a known one to teach facerun another view of them.",
    verb: "Add",
    face: image.src,
    name: "required",
    act: async (name) => `Added ${(await post(`visits/${visit.id}/enroll${named(name)}`)).name}.`,
  });
  part(".wrong").onclick = () => ask({
    title: `This is not ${visit.name}?`,
    text: "If it is someone else you know, give their name. Leave it empty for a stranger, who will stay unnamed.",
    verb: "Correct it",
    face: image.src,
    name: "optional",
    act: async (name) => {
      const result = await post(`visits/${visit.id}/${name.trim() ? `enroll${named(name)}` : "stranger"}`);
      return result.name === null ? "Noted as a stranger." : `Added ${result.name}.`;
    },
  });
}

function fillPerson(part, { name, photos }) {
  write(part(".name"), name);
  write(part(".detail"), plural(photos, "photo"));
  part(".forget").onclick = () => ask({
    title: `Forget ${name}?`,
    text: "Their face data and their visits are erased from this device. This cannot be undone.",
    verb: "Forget",
    danger: true,
    act: async () => {
      await api(`people${named(name)}`, { method: "DELETE" });
      return `Forgot ${name}.`;
    },
  });
}

async function upload(name) {
  const files = [...$("photos").files];
  if (files.reduce((sum, file) => sum + file.size, 0) > 49.9e6) {
    throw new RangeError("These photos are over 50 MB. Add fewer at a time.");
  }
  const form = new FormData();
  for (const file of files) form.append("photo", file);
  const result = await post(`people${named(name)}`, form);
  const skipped = result.skipped.map(({ source, reason }) => `Skipped ${source}: ${reason}`);
  return [`Added ${plural(result.added, "photo")} of ${result.name}.`, ...skipped, ...result.warnings].join("\n");
}

function showHealth(health) {
  const unit = (value, suffix) => (value === null ? null : `${value} ${suffix}`);
  const facts = {
    Source: health.camera,
    Speed: unit(Math.round(health.fps), "fps"),
    "Running for": duration(health.uptime_s),
    Memory: unit(health.memory_mb && Math.round(health.memory_mb), "MB"),
    Temperature: unit(health.temperature_c, "°C"),
    "Free disk": unit(health.disk_free_gb, "GB"),
    Version: health.version,
  };
  const known = Object.entries(facts).filter(([, value]) => value !== null);
  $("health").replaceChildren(...known.map(([key, value]) => element("div", "", element("dt", key), element("dd", value))));
  write($("problem"), health.model_problem ?? "");
  write($("device"), health.device);
  document.title = `facerun ${health.device}`;
}

function showCondition(label, good, whyNoPicture) {
  write($("badge"), label);
  $("badge").classList.toggle("good", good);
  write($("no-picture"), whyNoPicture ?? "");
  $("no-picture").hidden = !whyNoPicture;
  $("stage").hidden = $("present").hidden = Boolean(whyNoPicture);
}

function showState({ present, people, visits, health }) {
  const trouble = health.camera_problem ? "Camera offline" : health.model_problem ? "Model damaged" : null;
  showCondition(trouble ?? (health.camera_caution ? "Key frames only" : "Watching"), !trouble, health.camera_problem);
  const here = [...present.people, ...(present.strangers ? [plural(present.strangers, "stranger")] : [])];
  write($("present"), here.length ? `Here now: ${here.join(", ")}` : "Nobody in view");
  showRows($("visits"), "visit", allVisits ? visits : visits.slice(0, FEW_VISITS), (visit) => visit.id, fillVisit);
  $("more").hidden = visits.length <= FEW_VISITS;
  write($("more"), allVisits ? "Show fewer" : `Show all ${visits.length}`);
  showRows($("people"), "person", people, (person) => person.name, fillPerson);
  if (!$("dialog").open) $("names").replaceChildren(...people.map(({ name }) => new Option(name)));
  showHealth(health);
}

async function refresh() {
  try {
    showState(await (await api("state")).json());
    $("login").hidden = true;
    document.querySelector("main").hidden = false;
  } catch (error) {
    if (error.status !== 401) return showCondition("No connection", false, "facerun does not answer. Trying again.");
    showCondition("Locked", false, null);
    $("login").hidden = false;
    $("login-error").hidden = !localStorage.token;
    document.querySelector("main").hidden = true;
  }
}

function showBoxes({ size: [width, height], faces }) {
  $("stage").style.setProperty("--aspect", width / height);
  $("boxes").replaceChildren(...faces.map(({ name, box: [x, y, w, h] }) => {
    const box = element("div", "", element("bdi", name ?? "Stranger"));
    box.className = `box${name === null ? "" : " named"}${y < 0.08 * height ? " high" : ""}`;
    const share = (pixels, of) => `${(100 * pixels) / of}%`;
    Object.assign(box.style, { left: share(x, width), top: share(y, height), width: share(w, width), height: share(h, height) });
    return box;
  }));
}

let seenFrame = "";
async function nextFrame() {
  try {
    const response = await api(`frame.jpg?after=${seenFrame}`);
    const about = JSON.parse(response.headers.get("X-Frame"));
    showImage($("picture"), await response.blob());
    await $("picture").decode();
    $("picture").hidden = false;
    showBoxes(about);
    seenFrame = about.frame;
  } catch {
    await pause(500); // `refresh` says what is wrong.
  }
}

// A tab that nobody looks at costs the device nothing.
async function whileVisible(step, restMs) {
  for (;;) {
    if (!document.hidden) await step();
    await pause(document.hidden ? 300 : restMs);
  }
}

$("login").onsubmit = (event) => {
  event.preventDefault();
  localStorage.token = $("token").value.trim();
  refresh();
};
$("upload").onclick = () => ask({
  title: "Add from photos",
  text: "About five clear photos of one person work best. The photos themselves are not kept.",
  verb: "Add",
  name: "required",
  photos: true,
  act: upload,
});
$("more").onclick = () => {
  allVisits = !allVisits;
  refresh();
};
$("cancel").onclick = () => $("dialog").close();
whileVisible(refresh, 700);
whileVisible(nextFrame, 0);
