/** Who may talk to the server. Any web page can reach a loopback port, directly or by rebinding its own name to it. */

import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { InputError } from "../../support/errors.js";
import { isLoopback } from "../../support/is-loopback.js";
import { quote } from "../../support/suggest.js";
import { ApiError } from "../api-error.js";
import { KEY_VARIABLE } from "../defaults.js";
import type { ServeSettings } from "../settings.js";

const ANY = "*";
const HOST_HEADER = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d*)?$/i;

function hostnameOf(header: string): string | undefined {
  const [, bracketed, plain] = HOST_HEADER.exec(header) ?? [];
  return (bracketed ?? plain)?.toLowerCase();
}

function allowedHost(text: string): string {
  const name = text === ANY || isIP(text) ? text : hostnameOf(text);
  if (name !== undefined) return name;
  throw new InputError("bad-option", `--allow-host takes a name such as llm.example.com, or *, not ${quote(text)}.`);
}

function allowedOrigin(text: string): string {
  const origin = text.toLowerCase().replace(/\/$/, "");
  if (origin === ANY || /^[a-z][\w+.-]*:\/\/[^/*\s]+$/.test(origin)) return origin;
  const wanted = "an origin such as https://app.example.com, or *";
  throw new InputError("bad-option", `--allow-origin takes ${wanted}, not ${quote(text)}.`);
}

/** Digests are of one length, so comparing them tells nothing of the key's. */
const digest = (key: string): Buffer => createHash("sha256").update(key).digest();

export class Guard {
  private readonly key: Buffer | undefined;
  private readonly hosts: Set<string>;
  private readonly origins: Set<string>;
  private readonly isPublic: boolean;

  constructor(settings: Pick<ServeSettings, "host" | "apiKey" | "allowHost" | "allowOrigin">) {
    const { host, apiKey, allowHost = [], allowOrigin = [] } = settings;
    this.isPublic = !isLoopback(host.toLowerCase());
    if (this.isPublic && apiKey === undefined) {
      const fix = `Add --api-key, or set ${KEY_VARIABLE}.`;
      throw new InputError("bad-option", `Other machines can reach --host ${quote(host)}, so it needs a key. ${fix}`);
    }
    this.key = apiKey === undefined ? undefined : digest(apiKey);
    this.hosts = new Set([host.toLowerCase(), ...allowHost.map(allowedHost)]);
    this.origins = new Set(allowOrigin.map(allowedOrigin));
  }

  checkHost({ headers: { host = "" } }: IncomingMessage): void {
    const name = hostnameOf(host) ?? "";
    // An address cannot be rebound, and behind a NAT the server does not know its own.
    if (isLoopback(name) || this.hosts.has(name) || this.hosts.has(ANY) || (this.isPublic && isIP(name))) return;
    const message = `This server does not answer to the Host ${quote(host)}.`;
    throw new ApiError(403, "host_not_allowed", message, null, {}, `${message} To allow it, add --allow-host.`);
  }

  /** Gives the origin that CORS must name, if the request crosses origins. */
  checkOrigin({ headers: { origin, host = "" } }: IncomingMessage): string | undefined {
    if (origin === undefined) return undefined;
    const lower = origin.toLowerCase();
    if (lower.replace(/^https?:\/\//, "") === host.toLowerCase()) return undefined;
    if (this.origins.has(ANY)) return ANY;
    if (this.origins.has(lower)) return origin;
    const message = `Pages from ${quote(origin)} may not call this server.`;
    throw new ApiError(403, "origin_not_allowed", message, null, {}, `${message} To allow it, add --allow-origin.`);
  }

  checkKey({ headers }: IncomingMessage): void {
    const { key } = this;
    if (!key) return;
    const bearer = /^bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
    // Anthropic's clients send both where both are set.
    const sent = [bearer, headers["x-api-key"]].filter((each) => typeof each === "string");
    if (sent.some((each) => timingSafeEqual(digest(each), key))) return;
    const problem = sent.length === 0 ? "This server needs a key" : "The key is wrong";
    const message = `${problem}. Send it as "Authorization: Bearer KEY", or in x-api-key.`;
    throw new ApiError(401, "invalid_api_key", message, null, { "www-authenticate": "Bearer" });
  }
}
