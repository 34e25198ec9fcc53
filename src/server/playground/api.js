/** Calls to the server that sent this page. The key stays in memory. */
let apiKey = "";

export function useKey(key) {
  apiKey = key.trim();
}

async function call(path, options) {
  const headers = { "content-type": "application/json", ...(apiKey ? { authorization: `Bearer ${apiKey}` } : {}) };
  const response = await fetch(path, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(`The server cannot be reached (${error.message}).`);
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => undefined);
  const message = body?.error?.message ?? `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), { needsKey: body?.error?.code === "invalid_api_key" });
}

export async function fetchModels() {
  return (await (await call("v1/models")).json()).data;
}

export async function* chatChunks(body, signal) {
  const response = await call("v1/chat/completions", { method: "POST", body: JSON.stringify(body), signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let held = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (held + read.value).split("\n");
    held = lines.pop();
    for (const line of lines.filter((each) => each.startsWith("data: {"))) {
      const chunk = JSON.parse(line.slice("data: ".length));
      if (chunk.error) throw new Error(chunk.error.message);
      yield chunk;
    }
  }
}
