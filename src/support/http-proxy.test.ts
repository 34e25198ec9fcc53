import { inspect } from "node:util";
import { expect, test } from "vitest";
import { proxyFor } from "./http-proxy.js";

const BOTH = { HTTPS_PROXY: "http://secure.invalid:1", HTTP_PROXY: "plain.invalid:2" };
const originFor = (url: string, env: NodeJS.ProcessEnv) => proxyFor(new URL(url), env)?.origin;

test("each scheme has its own variable, and lower case comes first", () => {
  expect(originFor("https://a.invalid", BOTH)).toBe("http://secure.invalid:1");
  expect(originFor("http://a.invalid", BOTH)).toBe("http://plain.invalid:2");
  expect(originFor("https://a.invalid", { ...BOTH, https_proxy: "https://b.invalid" })).toBe("https://b.invalid");
  expect(originFor("http://a.invalid", { HTTPS_PROXY: BOTH.HTTPS_PROXY, HTTP_PROXY: "" })).toBeUndefined();
});

test.each(["localhost", "LOCALHOST.", "a.localhost", "127.0.0.1", "127.9.9.9", "[::1]", "0.0.0.0", "[::ffff:7f00:1]"])(
  "%s is never proxied",
  (host) => {
    expect(originFor(`http://${host}:8000`, BOTH)).toBeUndefined();
    expect(originFor(`https://${host}`, { HTTPS_PROXY: "socks5://b.invalid" })).toBeUndefined();
  },
);

test.each([
  ["", "127.0.0.1.invalid", false],
  ["*", "a.invalid", true],
  ["x.invalid, A.invalid", "a.invalid", true],
  ["a.invalid", "b.a.invalid", true],
  [".a.invalid", "a.invalid", true],
  ["*.a.invalid", "b.a.invalid", true],
  ["a.invalid", "ba.invalid", false],
  ["a.invalid:443", "a.invalid", true],
  ["a.invalid:8000", "a.invalid", false],
  ["192.0.2.1", "192.0.2.1:8000", true],
  ["192.0.2.0/24", "192.0.2.77", true],
  ["192.0.2.0/24", "198.51.100.1", false],
  ["192.0.2.0/99,.,:,/", "192.0.2.1", false],
  ["2001:db8::/32", "[2001:db8::5]", true],
  ["[2001:db8::5]:8000", "[2001:db8::5]:8000", true],
])("with NO_PROXY=%j, %s is reached directly: %j", (NO_PROXY, host, isDirect) => {
  expect(originFor(`https://${host}`, { ...BOTH, NO_PROXY }) === undefined).toBe(isDirect);
});

test.each([
  ["me:100%25", "me:100%"],
  ["me:100%", "me:100%"],
  ["token", "token:"],
])("the credentials %j are sent as %j", (given, sent) => {
  expect(proxyFor(new URL("https://a.invalid"), { HTTPS_PROXY: `${given}@b.invalid` })).toMatchObject({
    origin: "http://b.invalid",
    authorization: `Basic ${btoa(sent)}`,
  });
});

test.each(["socks5://me:secret@b.invalid", "http://me:secret@", "http://secret:12/34@b.invalid"])(
  "%s is refused without being repeated",
  async (HTTPS_PROXY) => {
    const error = await (async () => originFor("https://a.invalid", { HTTPS_PROXY }))().catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "bad-option", message: expect.stringMatching(/^HTTPS_PROXY is not/) });
    expect(inspect(error)).not.toContain("secret");
  },
);
