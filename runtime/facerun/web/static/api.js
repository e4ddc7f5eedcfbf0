// Talking to the device. Every address is relative, so the page also works under Home Assistant's prefix.

const SILENCE_MS = 8000;
const CHANGE_SILENCE_MS = 60000;

export const session = {
  get token() {
    return localStorage.getItem("token") ?? "";
  },
  set token(token) {
    token ? localStorage.setItem("token", token) : localStorage.removeItem("token");
  },
};

export const query = (values) => `?${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;

// `status` is 0 where the device gave no answer.
const failure = (status, message, more) => Object.assign(new Error(message), more, { status });

// XMLHttpRequest, because fetch tells nothing of an upload's progress. The token goes in a header, not a cookie:
// browsers send cookies to every port of a host, and on other sites' behalf.
export function request(path, { method = "GET", body, headers = {}, signal, progress, silenceMs = SILENCE_MS, token } = {}) {
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    let timer;
    const end = (error) => {
      clearTimeout(timer);
      reject(error);
      xhr.abort();
    };
    const expectWord = () => {
      clearTimeout(timer);
      timer = setTimeout(() => end(failure(0, "The device took too long to answer.")), silenceMs);
    };
    xhr.open(method, `api/${path}`);
    xhr.responseType = "blob";
    if ((token ??= session.token)) xhr.setRequestHeader("Authorization", `Bearer ${token}`);
    for (const [name, value] of Object.entries(headers)) xhr.setRequestHeader(name, value);
    xhr.onprogress = expectWord;
    xhr.upload.onprogress = ({ loaded, total }) => {
      expectWord();
      progress?.(loaded / total);
    };
    xhr.onerror = () => end(failure(0, "The device does not answer."));
    xhr.onload = async () => {
      clearTimeout(timer);
      const isJson = xhr.getResponseHeader("Content-Type")?.includes("json");
      const data = isJson ? await xhr.response.text().then(JSON.parse).catch(() => ({})) : xhr.response;
      if (xhr.status < 300) resolve({ data, header: (name) => xhr.getResponseHeader(name) });
      else reject(failure(xhr.status, data?.error ?? `The device could not do that (status ${xhr.status}).`, isJson && data));
    };
    signal?.addEventListener("abort", () => end(failure(0, "Cancelled.")));
    expectWord();
    xhr.send(body);
  });
}

export const get = async (path, options) => (await request(path, options)).data;

// The page names each change itself. So one that is cancelled, or whose answer is lost, can be taken back or barred.
export async function change(path, { method = "POST", ...options } = {}) {
  const id = [...crypto.getRandomValues(new Uint32Array(3))].join("-");
  const undo = () => request(`undo/${id}`, { method: "POST", silenceMs: CHANGE_SILENCE_MS }).finally(changed);
  try {
    const { data, header } = await request(path, { method, headers: { "X-Undo": id }, silenceMs: CHANGE_SILENCE_MS, ...options });
    return { ...data, undo: header("X-Undo") ? undo : undefined };
  } catch (error) {
    if (!error.status) undo().catch(() => {});
    throw error;
  } finally {
    changed();
  }
}

export const changed = () => dispatchEvent(new Event("changed"));

export async function download(path, name) {
  const link = Object.assign(document.createElement("a"), { download: name });
  link.href = URL.createObjectURL(await get(path, { silenceMs: CHANGE_SILENCE_MS }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
