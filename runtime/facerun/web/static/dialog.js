// Asking, and telling what came of it.

import { button, h, refocus, write } from "./dom.js";

export function notify(text, undo) {
  const notice = document.getElementById("notice");
  const takeBack = async ({ target }) => {
    target.disabled = true;
    await undo().then(() => notify("Undone."), (error) => notify(error.message, error.status ? undefined : undo));
  };
  const dismiss = () => notice.replaceChildren();
  const close = h("button", { type: "button", onclick: dismiss, "aria-label": "Dismiss" }, "×");
  notice.replaceChildren(h("div.toast", h("span", text), undo && button("Undo", takeBack), close));
  clearTimeout(notify.timer);
  notify.timer = setTimeout(dismiss, (undo ? 30000 : 5000) + 60 * text.length);
}

// Do something that needs no question. `act` returns what to tell, and perhaps how to undo it.
export async function attempt(act) {
  await act().then((result) => result && notify(...result), (error) => notify(error.message));
}

// Each dialog is made afresh, so nothing that an earlier one still waits for can reach it.
// `act({ signal, progress, force })` is as for `attempt`; if it returns nothing, the dialog stays open as a report.
export function ask({ title, body = [], verb, danger, insist = "Add anyway", act, failed }) {
  const opener = document.activeElement;
  const cancelled = new AbortController();
  const [error, bar] = [h("p.error", { role: "alert" }), h("progress", { hidden: true, "aria-label": "Progress" })];
  const cancel = button(verb ? "Cancel" : "Close", () => dialog.close());
  const confirm = h(`button.${danger ? "danger" : "primary"}`, { hidden: !verb }, verb);
  const anyway = Object.assign(button(insist, () => run(true)), { hidden: true });
  const form = h("form", h("h2", title), ...body, bar, error, h("div.buttons", cancel, anyway, confirm));
  const dialog = h("dialog", { "aria-label": title }, form);

  async function run(force) {
    write(error, "");
    bar.removeAttribute("value");
    [bar.hidden, confirm.disabled, anyway.hidden] = [false, true, true];
    const progress = (share) => (share < 1 ? (bar.value = share) : bar.removeAttribute("value"));
    try {
      const result = await act({ signal: cancelled.signal, progress, force, form });
      if (result) {
        dialog.close();
        notify(...result);
      } else {
        confirm.hidden = true;
        write(cancel, "Done");
        cancel.focus();
      }
    } catch (problem) {
      write(error, failed?.(problem) ?? problem.message);
      anyway.hidden = !problem.forcible;
      error.scrollIntoView({ block: "nearest" });
    }
    [bar.hidden, confirm.disabled] = [true, false];
  }

  form.oninput = () => (anyway.hidden = true);
  form.onsubmit = (event) => {
    event.preventDefault();
    if (verb && !confirm.hidden && !confirm.disabled) run(false);
  };
  dialog.onclose = () => {
    cancelled.abort();
    dialog.remove();
    if (document.querySelector("dialog")) return;
    opener?.isConnected && opener !== document.body ? opener.focus() : refocus(opener?.dataset.focus);
  };
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// A text field, with the known names as buttons under it: phones show no datalist worth the name.
export function nameField(names, { label = "Name", value = "", required = true } = {}) {
  const input = h("input", { value, required, maxLength: 255, autocomplete: "off", autocapitalize: "words" });
  const chips = h("div.chips");
  const offer = () => {
    const fitting = names.filter((name) => name !== input.value && name.toLowerCase().includes(input.value.toLowerCase()));
    chips.replaceChildren(...fitting.slice(0, 8).map((name) => button(name, () => {
      input.value = name;
      input.dispatchEvent(new Event("input", { bubbles: true }));
      input.form.querySelector(".primary").focus();
    })));
  };
  input.oninput = offer;
  offer();
  return Object.assign(h("div.field", h("label", label, input), chips), { name: () => input.value.trim() });
}
