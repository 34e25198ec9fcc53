/** Calls to the server that sent this page. The key stays in memory. */
import { byId } from "./dom.js";

let apiKey = "";

const SILENT_SECONDS = 20;

/** Beside the page, so that it holds behind a proxy. */
export const BASE_URL = new URL("v1", location.origin + location.pathname).href;

export function useKey(key) {
  apiKey = key.trim();
}

export const hasKey = () => apiKey !== "";

function serverGone() {
  const advice =
    'Check that "thinkfold serve" is running, start it if not, and press Ask. Your runs stay on this page.';
  return new Error(`The server at ${location.host} does not answer. ${advice}`);
}

/** The server sends a keep-alive every few seconds. A long silence may still end, so it is told and not cut. */
async function watched(promise) {
  const timer = setTimeout(() => {
    const advice = 'Wait, or press Stop, look at "thinkfold serve" and start it again if it hangs.';
    byId("silence").textContent = `The server has sent nothing for ${SILENT_SECONDS} seconds. ${advice}`;
    byId("silence").hidden = false;
  }, SILENT_SECONDS * 1000);
  try {
    return await promise;
  } finally {
    clearTimeout(timer);
    byId("silence").hidden = true;
  }
}

function rethrowAsGone(error) {
  throw error.name === "AbortError" ? error : serverGone();
}

function failure({ message, code }) {
  return code === "shutting_down" ? serverGone() : Object.assign(new Error(message), { code });
}

async function call(path, options) {
  // fetch would refuse to send it, in the way that it fails when nobody answers.
  if (/[^!-~]/.test(apiKey)) throw failure({ message: "That key is wrong.", code: "invalid_api_key" });
  const headers = { "content-type": "application/json", ...(apiKey ? { authorization: `Bearer ${apiKey}` } : {}) };
  const response = await watched(fetch(BASE_URL + path, { ...options, headers })).catch(rethrowAsGone);
  if (response.ok) return response;
  const body = await response.json().catch(() => undefined);
  if (body?.error?.message) throw failure(body.error);
  // Only a proxy in front of the server answers in another shape.
  throw response.status >= 502 ? serverGone() : new Error(`The server answered ${response.status}.`);
}

/** What `/v1/models` says of each id. Given a model, the server asks that one what it can run. */
export async function fetchOffers(model) {
  const response = await call(model === undefined ? "/models" : `/models?${new URLSearchParams({ model })}`);
  return (await response.json().catch(rethrowAsGone)).data.map(({ thinkfold }) => thinkfold);
}

export async function* chatChunks(body, signal) {
  const response = await call("/chat/completions", { method: "POST", body: JSON.stringify(body), signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let held = "";
  for (;;) {
    const { done, value } = await watched(reader.read()).catch(rethrowAsGone);
    if (done) throw serverGone();
    const lines = (held + value).split("\n");
    held = lines.pop();
    for (const line of lines) {
      if (line === "data: [DONE]") return;
      if (!line.startsWith("data: {")) continue;
      const chunk = JSON.parse(line.slice("data: ".length));
      if (chunk.error) throw failure(chunk.error);
      yield chunk;
    }
  }
}
