import { expect, test } from "vitest";
import { embeddedJson, html } from "./html.js";

test("values stay text between tags and in attributes", () => {
  const text = `<b a="1" c='2'>&`;
  const escaped = "&lt;b a=&quot;1&quot; c=&#39;2&#39;&gt;&amp;";
  expect(html`<p title="${text}">${text}</p>`.markup).toBe(`<p title="${escaped}">${escaped}</p>`);
});

test("markup nests, lists are joined, and only absent values vanish", () => {
  expect(html`${[html`<i>${"<"}</i>`, ["<", 0]]}${false}${null}${undefined}`.markup).toBe("<i>&lt;</i>&lt;0");
});

test("embedded JSON cannot end its element", () => {
  const value = { text: "</script><!--<script>" };
  expect(embeddedJson(value).markup).not.toContain("<");
  expect(JSON.parse(embeddedJson(value).markup)).toEqual(value);
});
