/** Model servers and the hub through a proxy. The `.invalid` hosts exist only for the proxy, which maps them to loopback. */
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { resolveModel } from "../src/models/embedded/files/resolve.js";
import { FakeHub } from "./support/fake-hub.js";
import { loopback } from "./support/loopback.js";
import { loopbackProxy, PROXY_PASSWORD, PROXY_TOKEN, type ProxyFault } from "./support/loopback-proxy.js";
import { CLI, startNode } from "./support/processes.js";
import { temporaryCaches } from "./support/tiny-files.js";
import { tinyGguf } from "./support/tiny-gguf.js";

const KEY = "secret-0123456789";

function ask(baseUrl: string, proxy: string, ...more: string[]) {
  const args = ["ask", "What is 6 times 7?", "--base-url", baseUrl, "--strategy", "cons@2", "--json", ...more];
  const env = { http_proxy: proxy, https_proxy: proxy, no_proxy: "", NO_PROXY: "", OUR_KEY: KEY };
  return startNode([CLI, ...args, "--api-key-env", "OUR_KEY", "--retries", "1"], { env }).ended;
}

describe("a model server", () => {
  test("is reached through the proxy with no warning, and the process exits", async () => {
    const server = await loopback();
    const proxy = await loopbackProxy(server.baseUrl);
    const { status, stdout, stderr } = await ask("http://model.invalid:8000/v1", proxy.url);
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(JSON.parse(stdout).answer).toBe("42");
    expect(proxy.seen.at(-1)).toMatchObject({
      url: "http://model.invalid:8000/v1/chat/completions",
      headers: { "proxy-authorization": `Basic ${PROXY_TOKEN}` },
    });
    expect(server.asked[0]?.headers).toMatchObject({ host: "model.invalid:8000", authorization: `Bearer ${KEY}` });
  });

  test("on loopback is not", async () => {
    const server = await loopback();
    const proxy = await loopbackProxy(server.baseUrl);
    expect(await ask(server.baseUrl, proxy.url)).toMatchObject({ status: 0, stderr: "" });
    expect(proxy.seen).toEqual([]);
  });

  test("on HTTPS gets a tunnel, so the proxy sees no key; a handshake left open does not hold the process", async () => {
    const received: Buffer[] = [];
    const mute = createServer((socket) => socket.on("error", () => {}).on("data", (bytes) => received.push(bytes)));
    onTestFinished(() => void mute.close());
    await once(mute.listen(0, "127.0.0.1"), "listening");
    const proxy = await loopbackProxy(`http://127.0.0.1:${(mute.address() as AddressInfo).port}`);
    const start = performance.now();
    expect((await ask("https://model.invalid/v1", proxy.url, "--timeout", "0.5")).stderr).toContain("sent no reply");
    // undici's own limit on a handshake is 10 seconds.
    expect(performance.now() - start).toBeLessThan(10_000);
    expect(proxy.seen[0]).toMatchObject({ method: "CONNECT", url: "model.invalid:443" });
    const TLS_HANDSHAKE = 0x16;
    expect(received[0]?.[0]).toBe(TLS_HANDSHAKE);
    expect(String(received[0])).toContain("model.invalid");
    expect(JSON.stringify(proxy.seen.map(({ headers }) => headers)) + received.join()).not.toContain(KEY);
  });

  test.each<[string, ProxyFault, string, number]>([
    ["https", 407, "(HTTP 407, through the proxy ORIGIN)", 1],
    ["https", 503, "(HTTP 503, through the proxy ORIGIN)", 2],
    ["https", "hang up", "(UND_ERR_SOCKET, through the proxy ORIGIN)", 2],
    ["https", "stall", "sent no reply", 2],
    ["http", 407, "(HTTP 407, through the proxy ORIGIN)", 1],
    ["http", 503, "Denied: Basic [hidden], [hidden]", 2],
  ])("on %s fails in one line, with no password, at a proxy's %j", async (scheme, fault, words, requests) => {
    const proxy = await loopbackProxy("http://127.0.0.1", fault);
    const timeout = fault === "stall" ? ["--timeout", "0.5"] : [];
    const { status, stdout, stderr } = await ask(`${scheme}://model.invalid/v1`, proxy.url, ...timeout);
    expect({ status, lines: stderr.trim().split("\n").length }).toEqual({ status: 1, lines: 1 });
    expect(stderr).toContain(words.replace("ORIGIN", proxy.origin));
    for (const secret of [PROXY_PASSWORD, "w0rd", PROXY_TOKEN]) expect(stdout + stderr).not.toContain(secret);
    expect(proxy.seen).toHaveLength(requests);
  });
});

describe("the hub", () => {
  test("is reached through the proxy, and its token does not follow a redirect to another host", async () => {
    const hub = await FakeHub.start({ "a/b": { "m.gguf": tinyGguf() } });
    hub.intercept = ({ route, headers, url }, response) =>
      route === "file" &&
      headers.host === "hub.invalid" &&
      Boolean(response.writeHead(302, { location: `http://files.invalid${url.pathname}` }).end());
    const proxy = await loopbackProxy(hub.url);
    const env = { ...(await temporaryCaches("http://hub.invalid")), HF_TOKEN: KEY, HTTP_PROXY: proxy.url };
    expect(await readFile((await resolveModel("a/b", { env })).path)).toEqual(tinyGguf());
    const sent = proxy.seen.map(({ headers }) => `${headers.host} ${headers.authorization}`);
    expect(new Set(sent)).toEqual(new Set([`hub.invalid Bearer ${KEY}`, "files.invalid undefined"]));
  });

  test("names a proxy that refuses, and not its password", async () => {
    const proxy = await loopbackProxy("http://127.0.0.1", 407);
    const env = { ...(await temporaryCaches("https://hub.invalid")), HTTPS_PROXY: proxy.url };
    await expect(resolveModel("a/b", { env })).rejects.toThrow(
      `Cannot get a/b from hub.invalid (HTTP 407, through the proxy ${proxy.origin}). Check the network`,
    );
  });
});

test.each([
  ['import "thinkfold"', 'await import("./dist/index.js")', false],
  ['import "thinkfold/ai-sdk"', 'await import("./dist/ai-sdk/index.js")', false],
  ["--help", 'process.argv = ["node", "thinkfold", "--help"]; await import("./dist/cli.js")', false],
  ["the hub's client, before a request", 'await import("./dist/hub/client.js")', false],
  ["a remote model", 'await import("./dist/models/remote/remote-model.js")', true],
])("undici is loaded only for a request: %s", async (_, code, loads) => {
  const script = `
    import { createRequire } from "node:module";
    const { cache } = createRequire(import.meta.url);
    process.on("exit", () => console.error(Object.keys(cache).some((path) => path.includes("undici"))));
    ${code};`;
  const { status, stderr } = await startNode(["--input-type=module", "--eval", script]).ended;
  expect({ status, stderr }).toEqual({ status: 0, stderr: `${loads}\n` });
});
