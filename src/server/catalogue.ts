/** The models that a request may name: the operator's, and with an open upstream that server's own. */

import type { EngineOptions } from "../models/embedded/launch.js";
import type { RemoteModel } from "../models/remote/remote-model.js";
import { CRITIC } from "../runtime/branch.js";
import type { Connection, ConnectOptions, Model } from "../runtime/model.js";
import { modelFor, type OpenModel } from "../session/models.js";
import type { NamedModel } from "../session/named-model.js";
import { UpstreamError } from "../support/errors.js";
import { quote, suggestion } from "../support/suggest.js";
import { ApiError } from "./api-error.js";
import { UpstreamRoutes } from "./relay/upstream-routes.js";
import type { OpenSettings } from "./settings.js";

/** Its `name` is what clients call it. */
export interface Served extends OpenModel {
  /** In the metrics, where a name that a client chose must not appear. */
  label: string;
  /** What the operator said of it, without its address or its key. */
  origin: Pick<NamedModel, "dialect" | "lensModel"> & { model: string };
  /** Absent for an embedded model. An empty name means that server's only model. */
  remote?: Remote | undefined;
}

export interface Remote {
  upstream: RemoteModel;
  name: string;
  routes: UpstreamRoutes;
}

const LIST_STALE_MS = 60_000;
const LIST_SECONDS = 10;

/** Some servers load whatever a model's name points at. */
export const IS_PLACE = /^[/\\~.]|^[a-z]:[/\\]|^file:|:\/\/|(^|[/\\])\.\.([/\\]|$)|\.(gguf|safetensors)$/i;

function served(id: string, label: string, named: NamedModel, model: Model, name: string): Served {
  const upstream = model as RemoteModel;
  const remote = named.baseUrl === undefined ? undefined : { upstream, name, routes: new UpstreamRoutes(upstream) };
  const { sampling, prices, dialect, lensModel } = named;
  const origin = { model: name, dialect, lensModel };
  return { name: id, identity: id, label, model, sampling, prices, origin, remote };
}

/** The models of one server share its connections, its bound and its pauses. */
async function reach(named: NamedModel, engine: EngineOptions): Promise<Model> {
  if (named.baseUrl === undefined) return modelFor(named.model, named, engine);
  const server = (await modelFor(undefined, named, engine)) as RemoteModel;
  return named.model === "" ? server : server.withModel(named.model as string);
}

export class Catalogue {
  readonly named = new Map<string, Served>();
  critic: Served | undefined;
  /** The upstream that gets every name which the operator did not give. */
  open: Served | undefined;
  /** An engine that has no user gives its memory back, and the next request would wait for it. */
  private readonly held: Connection[] = [];
  private listing: { ids: Promise<string[]>; stop: AbortController } | undefined;
  /** The last list that came, and when one was last asked for. */
  private known: string[] | undefined;
  private askedAt = 0;

  /** Loads the embedded models. An upstream may start later. */
  static async load(
    { models, upstream, critic, session: engine }: OpenSettings,
    watch: ConnectOptions,
  ): Promise<Catalogue> {
    const catalogue = new Catalogue();
    if (upstream) catalogue.open = served("", "upstream", upstream, await reach(upstream, engine), "");
    const load = async (named: NamedModel): Promise<Served> => {
      const model = await reach(named, engine);
      const name = typeof named.model === "string" ? named.model : "";
      if (named.baseUrl === undefined) catalogue.held.push(await model.connect(watch));
      return served(named.name, named.name, named, model, name);
    };
    for (const named of models) catalogue.named.set(named.name, await load(named));
    // Its own name may be a path on this machine, and clients see the name in their bill.
    catalogue.critic = critic && (await load({ ...critic, name: CRITIC }));
    return catalogue;
  }

  get usual(): Served {
    const [first] = this.named.values();
    if (first) return first;
    const only = this.open as Served;
    return this.known?.length === 1 ? { ...only, name: this.known[0] as string } : only;
  }

  /** Asks the open upstream for its models. Callers that overlap share one request. */
  listed(): Promise<string[]> {
    const upstream = this.open?.remote?.upstream;
    if (!upstream) return Promise.resolve([]);
    this.askedAt = Date.now();
    if (!this.listing) {
      const stop = new AbortController();
      this.listing = { ids: this.ask(upstream, stop), stop };
    }
    return this.listing.ids;
  }

  /** By the last list, so that a request waits for none but the first. */
  async knows(id: string): Promise<boolean> {
    if (this.named.has(id)) return true;
    if (!this.known) await this.listed().catch(() => {});
    else if (Date.now() - this.askedAt > LIST_STALE_MS) this.listed().catch(() => {});
    return this.known?.includes(id) ?? false;
  }

  /** Asks the upstream again before it says no. */
  async has(id: string): Promise<boolean> {
    return (await this.knows(id)) || (await this.listed().catch((): string[] => [])).includes(id);
  }

  async find(id: string): Promise<Served> {
    const named = id === "" ? this.usual : this.named.get(id);
    if (named) return named;
    const { open } = this;
    if (open?.remote && (!IS_PLACE.test(id) || (await this.has(id)))) {
      const upstream = open.remote.upstream.withModel(id);
      return { ...open, name: id, identity: id, model: upstream, remote: { ...open.remote, upstream, name: id } };
    }
    const fix = open
      ? "A request cannot choose a URL or a file. See /v1/models."
      : suggestion(id, [...this.named.keys()]);
    throw new ApiError(404, "model_not_found", `The model ${quote(id)} is not served here. ${fix}`, "model");
  }

  close(): void {
    this.listing?.stop.abort();
    for (const connection of this.held.splice(0)) connection.close();
  }

  private async ask(upstream: RemoteModel, stop: AbortController): Promise<string[]> {
    const late = `The upstream did not list its models within ${LIST_SECONDS} seconds. Check that it is running.`;
    const timer = setTimeout(() => stop.abort(new UpstreamError(504, late)), LIST_SECONDS * 1000);
    try {
      this.known = (await upstream.listModels(stop.signal)).map(({ id }) => id);
      return this.known;
    } finally {
      clearTimeout(timer);
      this.known ??= [];
      this.listing = undefined;
    }
  }
}
