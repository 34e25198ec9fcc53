import { isIPv4 } from "node:net";

/** For a host in lower case, with no port or brackets. */
export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIPv4(host) && host.startsWith("127."));
}
