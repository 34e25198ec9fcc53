import type { Connection, ConnectOptions, Model } from "../../runtime/model.js";
import { type Forwarded, type ForwardedRequest, forward } from "./http/forward.js";
import { RemoteLens } from "./lens.js";
import type { ServerOptions } from "./options.js";
import { type Profile, profileOf } from "./profile.js";
import { RemoteConnection } from "./remote-connection.js";
import { type ListedModel, RemoteServer, type ServerKind } from "./server.js";
import { SharedWork } from "./shared-work.js";

export type { Forwarded, ListedModel };

/** The names may come from a server's clients, so they must not pile up. */
const MAX_SIBLINGS = 256;

/** A model behind an HTTP server. Nothing is sent until it is first used. */
export class RemoteModel implements Model {
  /** What the server says of this model. It is asked once. */
  readonly profile: SharedWork<Profile>;
  readonly #options: ServerOptions & { baseUrl: string };

  /** Without a name it is the server's only model. `lens` is a local copy of it. */
  constructor(
    readonly name: string | undefined,
    options: ServerOptions & { baseUrl: string },
    private readonly lens?: Model & { close?(): Promise<void> },
    private readonly family = { server: new RemoteServer(options), models: new Map<string, RemoteModel>() },
  ) {
    this.#options = options;
    this.profile = new SharedWork((signal) => profileOf(family.server, name, signal));
  }

  async connect({ signal, onEvent, upstreamHeaders }: ConnectOptions): Promise<Connection> {
    const profile = await this.profile.get(signal);
    return new RemoteConnection(profile, this.lens && new RemoteLens(this.lens, onEvent), upstreamHeaders);
  }

  /** Another model of the same server, which shares its connections, its bound and its pauses. */
  withModel(name: string): RemoteModel {
    if (name === this.name) return this;
    const { models } = this.family;
    // A model with no name is the server's only one, so the lens is a copy of this one too.
    const lens = this.name === undefined ? this.lens : undefined;
    const model = models.get(name) ?? new RemoteModel(name, this.#options, lens, this.family);
    models.delete(name);
    models.set(name, model);
    if (models.size > MAX_SIBLINGS) models.delete(models.keys().next().value as string);
    return model;
  }

  /** The entries of the server's `/v1/models`, as they are now. */
  listModels(signal?: AbortSignal): Promise<ListedModel[]> {
    return this.family.server.list(signal);
  }

  /** Unlike `profile`, it needs no model. */
  serverKind(signal?: AbortSignal): Promise<ServerKind> {
    return this.family.server.kind.get(signal);
  }

  /** Hides the server's keys. */
  scrub(text: string): string {
    return this.family.server.upstream.scrub(text);
  }

  /** Sends a chat completion as it is, with our key. A refusal comes back with its status, and its body scrubbed. */
  forward(body: Record<string, unknown>, signal?: AbortSignal): Promise<Forwarded> {
    return this.forwardTo({ path: "/chat/completions", body: JSON.stringify(body) }, signal);
  }

  /** Like `forward`, for any route. The request's headers do not replace ours, apart from its body's type. */
  forwardTo({ path, query, headers: given, ...request }: ForwardedRequest, signal?: AbortSignal): Promise<Forwarded> {
    const { server } = this.family;
    const own = path === "/chat/completions" ? server.openAiHeaders : server.headers;
    const headers = { ...given, ...own, "content-type": given?.["content-type"] ?? "application/json" };
    const route = server.upstream.address.api(path);
    const whole = query ? route.replace(/\?|$/, (mark) => `?${query}${mark && "&"}`) : route;
    return forward(server.upstream, { ...request, path: whole, headers }, signal);
  }

  /** `path` is from the server's root, such as `/pooling`. Rejects with an UpstreamError once retries are spent. */
  postJson(path: string, body: unknown, signal?: AbortSignal): Promise<unknown> {
    return this.family.server.post(path, body, signal);
  }

  /** Ends the requests of all the server's models. */
  async close(): Promise<void> {
    await Promise.all([this.family.server.upstream.close(), this.lens?.close?.()]);
  }
}
