/** The models that a request may name: the operator's, and with an open upstream that server's own. */
import type { Connection, ConnectOptions, Model } from "../core/model.js";
import { pick } from "../core/pick.js";
import { quote, suggestion } from "../core/suggest.js";
import { handleFor, type ModelHandle, modelFor } from "../solve/models.js";
import type { NamedModel } from "../solve/named-model.js";
import type { SolveOptions } from "../solve/options.js";
import { ApiError } from "./api-error.js";
import type { ServeSettings } from "./settings.js";

export interface Upstream extends Model {
  forward(
    body: Record<string, unknown>,
    signal: AbortSignal,
  ): Promise<{
    status: number;
    headers: Record<string, string | string[] | undefined>;
    body: AsyncIterable<Uint8Array>;
  }>;
  listModels(signal: AbortSignal): Promise<string[]>;
  withModel(name: string): Upstream;
}

export interface Served {
  /** What clients call it. */
  id: string;
  /** In the metrics, where a name that a client chose must not appear. */
  label: string;
  model: Model;
  handle: ModelHandle;
  /** Its own sampling and prices. */
  options: SolveOptions;
  /** Absent for an embedded model. An empty name means that server's only model. */
  remote?: { upstream: Upstream; name: string } | undefined;
}

const LIST_MS = 60_000;
const LIST_TIMEOUT_MS = 10_000;

/** Some servers load whatever a model's name points at. */
const IS_PLACE = /^[/\\~.]|^[a-z]:[/\\]|^file:|:\/\/|(^|[/\\])\.\.([/\\]|$)|\.(gguf|safetensors)$/i;

function served(id: string, label: string, named: NamedModel, model: Model, name: string): Served {
  const remote = named.baseUrl === undefined ? undefined : { upstream: model as Upstream, name };
  const options = { ...named.sampling, ...pick(named, ["prices"]) };
  return { id, label, model, handle: handleFor(model, { name: id }), options, remote };
}

export class Catalogue {
  readonly named = new Map<string, Served>();
  private open: { named: NamedModel; only: Served } | undefined;
  /** An engine that has no user gives its memory back, and the next request would wait for it. */
  private readonly held: Connection[] = [];
  private listing: Promise<string[]> | undefined;
  /** The last list that came, and when one was last asked for. */
  private known: string[] | undefined;
  private askedAt = 0;

  /** Loads the embedded models. An upstream may start later. */
  static async load({ models, upstream, engine }: ServeSettings, watch: ConnectOptions): Promise<Catalogue> {
    const catalogue = new Catalogue();
    if (upstream) {
      const only = served("", "upstream", upstream, await modelFor(undefined, upstream, engine), "");
      catalogue.open = { named: upstream, only };
    }
    for (const named of models) {
      const model = await modelFor(named.model, named, engine);
      const name = typeof named.model === "string" ? named.model : "";
      catalogue.named.set(named.name, served(named.name, named.name, named, model, name));
      if (named.baseUrl === undefined) catalogue.held.push(await model.connect(watch));
    }
    return catalogue;
  }

  get usual(): Served {
    const [first] = this.named.values();
    return first ?? (this.open?.only as Served);
  }

  /** Asks the open upstream for its models. Callers that overlap share one request. */
  listed(): Promise<string[]> {
    const upstream = this.open?.only.remote?.upstream;
    if (!upstream) return Promise.resolve([]);
    this.askedAt = Date.now();
    this.listing ??= upstream
      .listModels(AbortSignal.timeout(LIST_TIMEOUT_MS))
      .then((ids) => {
        this.known = ids;
        return ids;
      })
      .finally(() => {
        this.known ??= [];
        this.listing = undefined;
      });
    return this.listing;
  }

  /** By the last list, so that a request waits for none but the first. */
  async knows(id: string): Promise<boolean> {
    if (this.named.has(id)) return true;
    if (!this.known) await this.listed().catch(() => {});
    else if (Date.now() - this.askedAt > LIST_MS) this.listed().catch(() => {});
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
    if (open?.only.remote && (!IS_PLACE.test(id) || (await this.has(id)))) {
      return served(id, open.only.label, open.named, open.only.remote.upstream.withModel(id), id);
    }
    const fix = open
      ? "A request cannot choose a URL or a file. See /v1/models."
      : suggestion(id, [...this.named.keys()]);
    throw new ApiError(404, "model_not_found", `The model ${quote(id)} is not served here. ${fix}`, "model");
  }

  close(): void {
    for (const connection of this.held.splice(0)) connection.close();
  }
}
