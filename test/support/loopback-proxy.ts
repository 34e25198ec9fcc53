/** A forward proxy on loopback. Whatever host it is asked for, it passes the request to one loopback port. */
import { once } from "node:events";
import { createServer, type IncomingMessage, request } from "node:http";
import { type AddressInfo, connect, type Socket } from "node:net";
import { onTestFinished } from "vitest";

export const PROXY_PASSWORD = "pass/w0rd@proxy";
export const PROXY_TOKEN = Buffer.from(`me:${PROXY_PASSWORD}`).toString("base64");

/** A status is a refusal that repeats the credentials, as some proxies' error pages do. */
export type ProxyFault = number | "hang up" | "stall";

/** `url` holds the credentials. It closes when the test ends. */
export async function loopbackProxy(target: string, fault?: ProxyFault) {
  const onward = { host: "127.0.0.1", port: Number(new URL(target).port) };
  const seen: IncomingMessage[] = [];
  const sockets = new Set<Socket>();

  function fails(incoming: IncomingMessage): boolean {
    seen.push(incoming);
    const body = `Denied: ${incoming.headers["proxy-authorization"]}, ${PROXY_PASSWORD}`;
    const refusal = `HTTP/1.1 ${fault} Refused\r\ncontent-length: ${body.length}\r\nconnection: close\r\n\r\n${body}`;
    if (fault === "hang up") incoming.socket.end();
    else if (typeof fault === "number") incoming.socket.end(refusal);
    return fault !== undefined;
  }

  const proxy = createServer((incoming, response) => {
    if (fails(incoming)) return;
    const { pathname, search } = new URL(incoming.url as string);
    const { "proxy-authorization": _, ...headers } = incoming.headers;
    const passed = request({ ...onward, path: pathname + search, method: incoming.method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode as number, answer.headers)),
    );
    incoming.pipe(passed.on("error", () => response.destroy()));
  });
  proxy.on("connect", (incoming: IncomingMessage, socket: Socket) => {
    if (fails(incoming)) return;
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(onward).on("error", () => socket.destroy())).pipe(socket);
  });
  proxy.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    proxy.close();
  });
  const host = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  return { url: `http://me:${encodeURIComponent(PROXY_PASSWORD)}@${host}`, origin: `http://${host}`, seen };
}
