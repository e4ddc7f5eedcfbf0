// Adding a person from photos, with each photo's fate beside its thumbnail.

import { change, query } from "./api.js";
import { ask, nameField, notify } from "./dialog.js";
import { h, plural, sentence, showBlob, write } from "./dom.js";

const [MAX_BYTES, MAX_PHOTOS] = [49.8e6, 200];

export function addPhotos(names, name) {
  const field = !name && nameField(names);
  const [rows, summary] = [h("ul.fates"), h("p", { role: "status" })];
  const files = h("input", { type: "file", accept: "image/*,.heic,.heif", multiple: true, required: true });
  const chooser = h("div.stack", h("p.detail", "About five clear photos work best. Only a small picture of each face is kept."), field, h("label", "Photos", files));
  files.onchange = () => rows.replaceChildren(...[...files.files].map(row));

  function showFates(photos = []) {
    photos.forEach(({ reason }, index) => {
      const fate = rows.children[index].querySelector(".fate");
      write(fate, reason ? sentence(reason) : "Added.");
      fate.classList.toggle("error", Boolean(reason));
    });
  }

  const dialog = ask({
    title: name ? `Add photos of ${name}` : "Add from photos",
    body: [chooser, summary, rows],
    verb: "Add",
    failed(error) {
      showFates(error.photos);
      if (error.photos && !error.forcible) return "None of these photos can be used.";
      return error.message.replace(/[.;] 'facetrain sort'.*/, ".");
    },
    async act({ signal, progress, force }) {
      const body = new FormData();
      for (const file of files.files) body.append("photo", file);
      if (files.files.length > MAX_PHOTOS || [...files.files].reduce((sum, file) => sum + file.size, 0) > MAX_BYTES) {
        throw new Error(`Add at most ${MAX_PHOTOS} photos and 50 MB at a time.`);
      }
      const done = await change(`people${query({ name: name ?? field.name(), force })}`, { body, signal, progress });
      const text = done.added ? `Added ${plural(done.added, "photo")} of ${done.name}.` : "No photo was new.";
      const undo = done.added ? done.undo : undefined;
      chooser.hidden = true;
      write(summary, text);
      showFates(done.photos);
      dialog.addEventListener("close", () => notify(text, undo));
    },
  });
}

function row(file) {
  const done = () => URL.revokeObjectURL(image.src);
  const image = h("img", { alt: "", loading: "lazy", onload: done, onerror: () => (done(), image.remove()) });
  showBlob(image, file);
  return h("li", h("span.face", image), h("div", h("bdi.name", file.name), h("p.fate.detail")));
}
