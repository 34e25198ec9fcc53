/**
 * Chooses a proxy from `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. undici's `EnvHttpProxyAgent` would send loopback
 * through the proxy, knows no address ranges, and prints a warning that it is experimental.
 */
import { BlockList, isIP } from "node:net";
import { unescape as percentDecode } from "node:querystring";
import { InputError } from "./errors.js";

export interface HttpProxy {
  /** Without the credentials. */
  origin: string;
  /** The value of `Proxy-Authorization`. */
  authorization?: string;
  /** What must be hidden if a proxy's error page repeats it. */
  secrets: string[];
}

/** A proxy cannot reach this machine's own servers, and would only learn their prompts and keys. */
const THIS_MACHINE = ["localhost", "127.0.0.0/8", "::1", "0.0.0.0", "::"];

const bare = (host: string): string => host.replace(/^\[|\]$|\.$/g, "");
const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 4 ? "ipv4" : "ipv6");

function isInRange(host: string, address: string, bits: string | undefined): boolean {
  const allBits = isIP(address) === 4 ? 32 : 128;
  const prefix = bits ? Number(bits) : allBits;
  if (!isIP(host) || prefix > allBits) return false;
  const range = new BlockList();
  range.addSubnet(address, prefix, familyOf(address));
  return range.check(host, familyOf(host));
}

/** An entry is `*`, an address or a range, or a domain with its subdomains. It may end in a port. */
function covers(entry: string, url: URL): boolean {
  const [, name = entry, port] = /^([^:]*|\[.*\]):(\d+)$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  const host = bare(url.hostname);
  const [address = "", bits] = bare(name).split(/\/(\d+)$/);
  if (isIP(address)) return isInRange(host, address, bits);
  return name === "*" || `.${host}`.endsWith(`.${address.replace(/^\*?\./, "")}`);
}

/** Undefined where `url` is to be reached directly. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv): HttpProxy | undefined {
  const setting = (name: string): string => (env[name.toLowerCase()] || env[name] || "").trim();
  const variable = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const given = setting(variable);
  const direct = [
    ...THIS_MACHINE,
    ...(setting("NO_PROXY")
      .toLowerCase()
      .match(/[^\s,]+/g) ?? []),
  ];
  if (given === "" || direct.some((entry) => covers(entry, url))) return undefined;

  const text = given.includes("://") ? given : `http://${given}`;
  const proxy = URL.canParse(text) ? new URL(text) : undefined;
  // An unescaped slash or hash in a password would make part of the credentials look like the host.
  if (!proxy || !/^https?:$/.test(proxy.protocol) || `${proxy.pathname}${proxy.search}${proxy.hash}`.includes("@")) {
    // The value is not repeated, as it may hold a password.
    const fix = `Give one like http://proxy:3128, with any password percent-encoded, or add ${url.hostname} to NO_PROXY.`;
    throw new InputError("bad-option", `${variable} is not the address of an HTTP proxy. ${fix}`);
  }
  const { origin, username, password } = proxy;
  if (username === "" && password === "") return { origin, secrets: [] };
  const token = Buffer.from(percentDecode(`${username}:${password}`)).toString("base64");
  return { origin, authorization: `Basic ${token}`, secrets: [token, percentDecode(password || username)] };
}
