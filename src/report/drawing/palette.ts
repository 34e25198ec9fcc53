/** Charts are drawn in light colours. In dark mode, the page's CSS matches each colour's value and replaces it. */

export const BACKGROUND = "#ffffff";
export const FOREGROUND = "#1c2329";
export const MUTED = "#57626d";
export const FAINT = "#939ea9";
export const GRID = "#e8ecef";

/**
 * Okabe and Ito's colour-blind-safe set, with two of Paul Tol's for its yellow and black. `text` is a shade with the
 * contrast that small letters need on white.
 */
const SERIES = [
  { light: "#0072b2", text: "#005c91", dark: "#4aa8ec" },
  { light: "#d55e00", text: "#ad4c00", dark: "#f58a47" },
  { light: "#009e73", text: "#007555", dark: "#25c295" },
  { light: "#cc79a7", text: "#a3437a", dark: "#e294c0" },
  { light: "#e69f00", text: "#8f6300", dark: "#f2b632" },
  { light: "#332288", text: "#332288", dark: "#a296f2" },
  { light: "#56b4e9", text: "#1d78aa", dark: "#b0e0fb" },
  { light: "#999933", text: "#6e6e1c", dark: "#e6e27a" },
];

export const DARK_COLOURS: readonly (readonly [light: string, dark: string])[] = [
  [BACKGROUND, "var(--background)"],
  [FOREGROUND, "var(--foreground)"],
  [MUTED, "var(--muted)"],
  [FAINT, "#6b7885"],
  [GRID, "#252d36"],
  ...SERIES.flatMap(({ light, text, dark }) => [[light, dark] as const, [text, dark] as const]),
];

/** Paths of about equal area, around a unit circle. */
export const SHAPES = {
  circle: "M-1,0A1,1 0 1 0 1,0A1,1 0 1 0 -1,0Z",
  square: "M-0.88,-0.88H0.88V0.88H-0.88Z",
  triangle: "M0,-1.25L1.2,0.9H-1.2Z",
  diamond: "M0,-1.25L1.25,0L0,1.25L-1.25,0Z",
  wedge: "M0,1.25L1.2,-0.9H-1.2Z",
  cross: "M-0.4,-1.15H0.4V-0.4H1.15V0.4H0.4V1.15H-0.4V0.4H-1.15V-0.4H-0.4Z",
  arrow: "M1.25,0L-0.9,1.2V-1.2Z",
} as const;

/** Marks a training on every label. It is not in `SHAPES`, so no series gets it. */
export const STAR =
  "M0,-1.15L0.29,-0.4L1.09,-0.36L0.48,0.15L0.68,0.93L0,0.5L-0.68,0.93L-0.48,0.15L-1.09,-0.36L-0.29,-0.4Z";

export interface MarkerStyle {
  colour: string;
  shape: string;
  hollow?: boolean;
  radius?: number;
}

export const MARKER_RADIUS = 4.5;
export const DASHED = [6, 4];
export const DOTTED = [1.5, 3.5];

export function colourAt(index: number): string {
  return SERIES[index % SERIES.length]?.light ?? FOREGROUND;
}

export function textShade(colour: string): string {
  return SERIES.find(({ light }) => light === colour)?.text ?? colour;
}

export function shapeAt(index: number): string {
  const shapes = Object.values(SHAPES);
  return shapes[index % shapes.length] ?? SHAPES.circle;
}

/** With eight colours and seven shapes, the first 56 series all differ. */
export function markerAt(index: number): MarkerStyle {
  return { colour: colourAt(index), shape: shapeAt(index) };
}

export const ORACLE_MARKER: MarkerStyle = { colour: MUTED, shape: SHAPES.circle, hollow: true, radius: 3.5 };
