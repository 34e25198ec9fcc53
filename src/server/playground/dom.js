export const byId = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. A child that is false or absent is left out. */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

export const titled = (title, className, ...children) =>
  element("div", `part ${className}`, element("h3", "", title), ...children);

export const folded = (title, className, ...children) =>
  element("details", className, element("summary", "", title), ...children);

export const grouped = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
export const rounded = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

/** Only certainty is 100%, and only nothing is 0%. */
export function percent(share) {
  if (share > 0.99 && share < 1) return "over 99%";
  return share > 0 && share < 0.01 ? "under 1%" : `${Math.round(100 * share)}%`;
}

/** Two numbers with as many digits as it takes to tell them apart. */
export function toldApart(one, other) {
  let digits = 3;
  while (digits < 17 && one !== other && one.toPrecision(digits) === other.toPrecision(digits)) digits++;
  return [one, other].map((value) => value.toLocaleString("en", { maximumSignificantDigits: digits }));
}
