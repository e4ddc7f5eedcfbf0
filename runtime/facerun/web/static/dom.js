// Building the page. Names reach it only as text, never as markup.

import { get } from "./api.js";

// h("button.primary", { onclick }, "Add"). Properties with a hyphen, and those that only attributes can set, are attributes.
export function h(kind, ...rest) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [key, value] of Object.entries(rest[0]?.constructor === Object ? rest.shift() : {})) {
    if (/-|^(role|list)$/.test(key)) made.setAttribute(key, value);
    else made[key] = value;
  }
  made.append(...rest.flat().filter(Boolean));
  return made;
}

export const button = (text, onclick, kind = "") => h(`button${kind}`, { type: "button", onclick }, text);

export function write(target, text) {
  if (target.textContent !== text) target.textContent = text; // Screen readers repeat whatever is rewritten.
}

// An element whose item has not changed is kept, and with it its picture, a tap in progress and the keyboard's focus.
export function showAll(parent, items, make, keyOf = JSON.stringify) {
  const old = new Map([...parent.children].map((child) => [child.key, child]));
  const wanted = items.map((item) => old.get(keyOf(item)) ?? Object.assign(make(item), { key: keyOf(item) }));
  const focused = parent.contains(document.activeElement) && document.activeElement.dataset.focus;
  for (const child of old.values()) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, index) => parent.children[index] === child || parent.insertBefore(child, parent.children[index] ?? null));
  if (focused && document.activeElement === document.body) refocus(focused);
  return wanted;
}

export function refocus(key) {
  const same = [...document.querySelectorAll("[data-focus]")].find((one) => one.dataset.focus === key);
  (same ?? document.querySelector("main")).focus({ preventScroll: true });
}

export function showBlob(image, blob) {
  URL.revokeObjectURL(image.src);
  image.src = URL.createObjectURL(blob);
}

// A picture needs the token, so it is fetched here, and only once it is nearly in view.
const nearing = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    nearing.unobserve(target);
    get(target.path).then(
      (blob) => {
        const image = h("img", { alt: "", onload: () => URL.revokeObjectURL(image.src) });
        showBlob(image, blob);
        target.replaceChildren(image);
      },
      (error) => error.status === 404 || setTimeout(() => target.isConnected && nearing.observe(target), 3000),
    );
  }
}, { rootMargin: "300px" });

export function face(path) {
  const frame = h("span.face", { path });
  if (path) nearing.observe(frame);
  return frame;
}

export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const sentence = (text) => text[0].toUpperCase() + text.slice(1).replace(/\.?$/, ".");
export const clock = (time) => new Date(time).toLocaleTimeString([], { timeStyle: "short" }).replaceAll(" ", "\xa0");

export function day(time) {
  const [date, today] = [new Date(time), new Date()];
  const ago = Math.round((today.setHours(0, 0, 0, 0) - new Date(time).setHours(0, 0, 0, 0)) / 864e5);
  const year = date.getFullYear() === today.getFullYear() ? undefined : "numeric";
  return ["Today", "Yesterday"][ago] ?? date.toLocaleDateString([], { weekday: "short", day: "numeric", month: "short", year });
}

export function duration(seconds) {
  for (const [unit, length] of [["day", 86400], ["hour", 3600], ["minute", 60]]) {
    if (seconds >= length) return plural(Math.floor(seconds / length), unit);
  }
  return plural(Math.max(1, Math.round(seconds)), "second");
}
