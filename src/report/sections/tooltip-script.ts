/** Runs in the page. A point's aria-label is its tooltip; the nearest point is shown, so a tap need not be exact. */
export const TOOLTIP_SCRIPT = `
{
  const MAX_DISTANCE = 28;
  const OVERLAP_DISTANCE = 3;
  const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
  const tooltip = document.getElementById("tooltip");
  let active = [];

  const pointsOf = (figure) =>
    [...figure.querySelectorAll(".dots [aria-label]")].filter((point) => point.getBoundingClientRect().width > 0);

  const centreOf = (point) => {
    const box = point.getBoundingClientRect();
    return { x: box.left + box.width / 2, y: box.top + box.height / 2 };
  };

  const hide = () => {
    for (const point of active) point.classList.remove("active");
    active = [];
    tooltip.hidden = true;
  };

  const show = (points) => {
    hide();
    active = points;
    tooltip.replaceChildren(...points.map((point) => {
      point.classList.add("active");
      const entry = document.createElement("p");
      entry.textContent = point.getAttribute("aria-label");
      return entry;
    }));
    tooltip.hidden = false;
    const { x, y } = centreOf(points[0]);
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const left = Math.max(8, Math.min(x - width / 2, document.documentElement.clientWidth - width - 8));
    const top = y - height - 14 >= 0 ? y - height - 14 : y + 16;
    tooltip.style.left = left + scrollX + "px";
    tooltip.style.top = top + scrollY + "px";
  };

  const showNearest = (event) => {
    const figure = event.target.closest("figure");
    const ranked = (figure ? pointsOf(figure) : [])
      .map((point) => ({ point, ...centreOf(point) }))
      .map((each) => ({ ...each, away: Math.hypot(each.x - event.clientX, each.y - event.clientY) }))
      .sort((a, b) => a.away - b.away);
    const [nearest] = ranked;
    if (!nearest || nearest.away > MAX_DISTANCE) return hide();
    // Points that hide each other could not be reached one by one.
    const stack = ranked.filter(({ x, y }) => Math.hypot(x - nearest.x, y - nearest.y) <= OVERLAP_DISTANCE);
    show(stack.slice(0, 4).map(({ point }) => point));
  };

  document.addEventListener("pointermove", (event) => event.pointerType !== "touch" && showNearest(event));
  document.addEventListener("pointerup", showNearest);
  document.addEventListener("focusout", (event) => event.target.contains(active[0] ?? null) && hide());
  addEventListener("resize", hide);
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") return hide();
    const step = STEPS[event.key];
    if (!step || !event.target.matches("figure")) return;
    event.preventDefault();
    const points = pointsOf(event.target);
    const at = points.indexOf(active[0]);
    show([points.at(at < 0 ? Math.min(step, 0) : (at + step) % points.length)]);
  });
}
`;
