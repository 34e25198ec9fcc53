/** A server: which kind it is, and which models it has. It is asked once, not for each question. */
import type { HttpHeaders } from "../../support/http.js";
import { checkChanges, type Dialect } from "./dialect.js";
import { DIALECTS, dialectOf } from "./dialects.js";
import { fieldsOf, listOf, type RequestFields, textOf } from "./fields.js";
import { HttpFailure } from "./http/failure.js";
import { Upstream } from "./http/upstream.js";
import type { DialectName, ServerOptions } from "./options.js";
import { providerAt } from "./providers.js";
import { SharedWork } from "./shared-work.js";

/** An entry of `/v1/models`, with whatever else the server says of it. */
export type ListedModel = RequestFields & { id: string };

export interface ServerKind {
  name: DialectName;
  dialect: Dialect;
  headers: HttpHeaders;
}

const OWNERS = new Map<unknown, DialectName>([
  ["vllm", "vllm"],
  ["sglang", "sglang"],
  ["llamacpp", "llama.cpp"],
]);

/** Routes that only one kind of server answers, and a field of the answer. */
const TELLTALES: readonly [DialectName, string, (answer: RequestFields) => boolean][] = [
  ["llama.cpp", "/props", (answer) => "default_generation_settings" in answer],
  ["lm-studio", "/api/v0/models", ({ data }) => "compatibility_type" in fieldsOf(listOf(data)[0])],
  ["ollama", "/api/version", ({ version }) => typeof version === "string"],
];

const GLANCE_SECONDS = 30;
const GLANCE_RETRIES = 2;

export class RemoteServer {
  readonly upstream: Upstream;
  readonly kind = new SharedWork((signal) => this.recognise(signal));
  /** As they were when it was first reached. Empty where it will not say. */
  readonly listing = new SharedWork((signal) => this.list(signal).catch(noListing));
  private readonly named: DialectName | undefined;
  /** The user's own. */
  readonly changes: Partial<Dialect>;

  constructor(options: ServerOptions & { baseUrl: string }) {
    const { dialect = {} } = options;
    const { extends: named, ...changes } = typeof dialect === "string" ? { extends: dialect } : dialect;
    this.changes = checkChanges(changes);
    // A server repeats a key without the scheme, such as Bearer, that came before it.
    const words = Object.values(this.changes.headers ?? {}).flatMap((value) => value.split(" "));
    const secrets = words.filter((word) => word.length >= 8);
    this.upstream = new Upstream(options, secrets);
    this.named = named ?? providerAt(this.upstream.address.hostname)?.dialect;
  }

  /** With the key where this kind of server looks for it. */
  get headers(): HttpHeaders {
    return this.upstream.headersFor(dialectOf(this.named ?? "generic", this.changes));
  }

  /** For the OpenAI route that even a server with a protocol of its own has. */
  get openAiHeaders(): HttpHeaders {
    const dialect = dialectOf(this.named ?? "generic", this.changes);
    const { keyHeader } = ["openai", "responses"].includes(dialect.protocol) ? dialect : DIALECTS.generic;
    return this.upstream.headersFor({ ...dialect, keyHeader });
  }

  async list(signal: AbortSignal | undefined): Promise<ListedModel[]> {
    const { upstream, headers } = this;
    const timeout = Math.min(GLANCE_SECONDS, upstream.limits.timeout);
    const answer = await upstream.json({ path: upstream.address.api("/models"), headers, timeout }, signal);
    const entries = listOf(Array.isArray(answer) ? answer : fieldsOf(answer).data).map(fieldsOf);
    return entries.filter((entry): entry is ListedModel => textOf(entry.id) !== undefined);
  }

  /** A route that the server may not have. */
  async glance(route: string, signal: AbortSignal): Promise<RequestFields> {
    const { upstream, headers } = this;
    const timeout = Math.min(GLANCE_SECONDS, upstream.limits.timeout);
    const request = { path: upstream.address.root(route), headers, timeout };
    return fieldsOf(await upstream.json(request, signal, GLANCE_RETRIES).catch(() => signal.throwIfAborted()));
  }

  async post(route: string, body: unknown, signal: AbortSignal | undefined): Promise<unknown> {
    const { upstream, headers } = this;
    return upstream.json({ path: upstream.address.root(route), headers, body: JSON.stringify(body) }, signal);
  }

  private async recognise(signal: AbortSignal): Promise<ServerKind> {
    const name = this.named ?? (await this.guess(signal));
    const dialect = dialectOf(name, this.changes);
    return { name, dialect, headers: this.upstream.headersFor(dialect) };
  }

  private async guess(signal: AbortSignal): Promise<DialectName> {
    const [first] = await this.listing.get(signal);
    const owner = OWNERS.get(first?.owned_by);
    if (owner) return owner;
    const answers = await Promise.all(TELLTALES.map(([, route]) => this.glance(route, signal)));
    return TELLTALES.find(([, , shows], index) => shows(answers[index] as RequestFields))?.[0] ?? "generic";
  }
}

/** A key may be allowed to generate and not to list, and some servers have no list. */
function noListing(error: unknown): ListedModel[] {
  if (error instanceof HttpFailure && error.refusal && !error.retryable && error.status !== 502) return [];
  throw error;
}
