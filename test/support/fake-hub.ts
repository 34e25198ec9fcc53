import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import type { Files } from "./tiny-files.js";

export const FAKE_COMMIT = "c0ffee".padEnd(40, "0");

export interface HubRequest {
  route: "tree" | "revision" | "file" | "unknown";
  repo: string;
  /** The file asked for, if any. */
  file: string;
  url: URL;
  headers: IncomingHttpHeaders;
}

export const sha256 = (content: Buffer | string) => createHash("sha256").update(content).digest("hex");

function listed(path: string, content: Buffer) {
  const oid = createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");
  const lfs = /\.(gguf|safetensors|bin|parquet)$/.test(path)
    ? { oid: sha256(content), size: content.length }
    : undefined;
  return { type: "file", path, size: content.length, oid, lfs };
}

/** A Hugging Face Hub on a loopback port. */
export class FakeHub {
  url = "";
  readonly requests: HubRequest[] = [];
  /** Sees each request first, and returns true when it has dealt with it. */
  intercept?: (request: HubRequest, response: ServerResponse) => boolean | undefined;
  honoursRange = true;
  pageSize = 1000;
  private readonly server = createServer((incoming, response) => {
    const url = new URL(incoming.url ?? "", this.url);
    // A dataset's key in `repos` is "datasets/owner/name".
    const api = /^\/api\/(?:models\/|(?=datasets\/))((?:datasets\/)?[^/]+\/[^/]+)\/(tree|revision)\/main$/.exec(
      url.pathname,
    );
    const download = /^\/((?:datasets\/)?[^/]+\/[^/]+)\/resolve\/main\/(.+)$/.exec(url.pathname);
    const route = (api?.[2] ?? (download ? "file" : "unknown")) as HubRequest["route"];
    const file = decodeURIComponent(download?.[2] ?? "");
    const request = { route, repo: (api ?? download)?.[1] ?? "", file, url, headers: incoming.headers };
    this.requests.push(request);
    if (!this.intercept?.(request, response)) this.answer(request, response);
  });

  private constructor(readonly repos: Record<string, Files>) {}

  /** It closes when the test ends. */
  static async start(repos: Record<string, Files>): Promise<FakeHub> {
    const hub = new FakeHub(repos);
    await once(hub.server.listen(0, "127.0.0.1"), "listening");
    hub.url = `http://127.0.0.1:${(hub.server.address() as AddressInfo).port}`;
    onTestFinished(() => hub.close());
    return hub;
  }

  async close(): Promise<void> {
    this.server.closeAllConnections();
    await new Promise((resolve) => this.server.close(resolve));
  }

  /** The requests that asked for a file up to its end, and not only for its header. */
  downloadsOf(file: string): HubRequest[] {
    return this.requests.filter((request) => request.file === file && !/-\d+$/.test(request.headers.range ?? ""));
  }

  answer(request: HubRequest, response: ServerResponse): void {
    const files = this.repos[request.repo];
    // Like the real Hub, it does not tell a missing repository from a private one.
    if (files === undefined) response.writeHead(401, { "x-error-code": "RepoNotFound" }).end();
    else if (request.route === "revision") response.end(JSON.stringify({ sha: FAKE_COMMIT }));
    else if (request.route === "tree") this.list(files, request.url, response);
    else if (files[request.file] === undefined) response.writeHead(404, { "x-error-code": "EntryNotFound" }).end();
    else response.end(this.startFile(request, response));
  }

  /** Sends the headers for a file, and gives the body that belongs to them. */
  startFile({ repo, file, headers }: HubRequest, response: ServerResponse): Buffer {
    const content = Buffer.from(this.repos[repo][file]);
    const range = this.honoursRange ? /^bytes=(\d+)-(\d*)$/.exec(headers.range ?? "") : null;
    const [first, last] = [Number(range?.[1] ?? 0), Number(range?.[2] || content.length - 1)];
    if (range) response.setHeader("content-range", `bytes ${first}-${last}/${content.length}`);
    response.writeHead(range ? 206 : 200, { "content-length": last - first + 1 });
    return content.subarray(first, last + 1);
  }

  private list(files: Files, url: URL, response: ServerResponse): void {
    const entries = Object.entries(files).map(([path, content]) => listed(path, Buffer.from(content)));
    const start = Number(url.searchParams.get("cursor"));
    const end = start + this.pageSize;
    if (end < entries.length) response.setHeader("link", `<${this.url}${url.pathname}?cursor=${end}>; rel="next"`);
    response.end(JSON.stringify(entries.slice(start, end)));
  }
}
