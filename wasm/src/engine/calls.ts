/** The calls of kinetiq_bridge/calls.py, and the messages that carry them. */

import type { Cast, Contacts, Edits, FileSource, Recipe, Span } from "./recipe.ts";

export type Value = number | string | boolean;
/** By the settings' names. One that is left out has its default. */
export type Values = Record<string, Value | undefined>;

export interface Field {
  name: string;
  label: string;
  help: string;
  unit: string;
  kind: string;
  default?: Value;
  span?: readonly [number, number];
  choices?: (readonly [value: Value | undefined, label: string])[];
}

export interface Group {
  name: string;
  label: string;
  help: string;
  optional: boolean;
  fields: Field[];
}

export interface Target {
  id: string;
  label: string;
  help: string;
  suffix: string;
  fields: Field[];
}

export interface Catalogue {
  suffixes: string[];
  maxFileBytes: number;
  units: string[];
  upAxes: string[];
  skeletons: Record<string, string>;
  groups: Group[];
  forms: Record<"ground" | "scope" | "loop" | "blend" | "generate" | "step" | "read", Field[]>;
  targets: Target[];
}

export interface Description {
  animated: boolean;
  skinned: boolean;
  actions: string[];
  action?: string;
  conventions?: string;
}

export interface Model {
  parents: number[];
  roles: Record<string, number>;
  rest: Float32Array;
  height: number;
  /** The way that it faces at rest, in radians from +Z. */
  heading: number;
  legLength: number;
  surface?: { glb: Uint8Array<ArrayBuffer>; nodes: number[]; matrices: Float32Array };
}

/** Each joint's world rotation away from rest and its world position, on frames `first` to `last`. */
export interface Poses {
  first: number;
  last: number;
  rotations: Float32Array;
  positions: Float32Array;
}

export interface View {
  draft: boolean;
  /** Those that name frames, as the engine has settled them: a loop that it found, or frames that a blend moved. */
  edits: Partial<Edits>;
  /** Equal for views on the same character. */
  character: string;
  fps: number;
  frames: number;
  result: Poses;
  raw: Poses;
  contacts: Contacts;
  /** How far the pins have moved each joint on each frame. */
  pinShifts?: Float32Array;
  loop?: { range: Span; seamMetres: number };
  overlap?: Span;
  /** The corners of the ground mesh's triangles. */
  ground?: Float32Array;
  notes: string[];
}

export interface Figure {
  value: number;
  shows: boolean;
  worstFrames: number[];
}

export interface Report {
  footing: string;
  rows: { label: string; unit: string; before: Figure; after: Figure }[];
  keys: number[];
}

export interface BackendFacts {
  model: string;
  seconds: readonly [number, number];
  styles: { name: string; help: string }[];
  weights: readonly [number, number];
  gender: boolean;
  genderField: Required<Pick<Field, "label" | "help" | "span">>;
  plans: boolean;
}

/** `plan` is the engine's own form, which the page only hands back. `seconds` is the natural length. */
export interface ShownPlan {
  plan: unknown;
  steps: { heading: string; summary: string; values: Values }[];
  warnings: string[];
  seconds: number;
}

/** A value that is null goes back to its default. */
export interface Correction {
  change: "set" | "remove" | "earlier";
  place: number;
  values: Record<string, Value | null>;
}

export interface Styling {
  styles: Record<string, number>;
  gender: number;
}

export interface GenerationForm extends Styling {
  prompts: string[];
  /** The corrected ones. */
  plans: unknown[];
  values: Values;
}

export interface Calls {
  catalogue(_: Record<string, never>): Catalogue;
  describe(_: { source: FileSource }): Description;
  model(_: { cast: Cast; source?: Recipe["source"] }): Model;
  view(_: { recipe: Recipe; hurry: boolean }): View;
  report(_: { recipe: Recipe }): Report;
  export(_: { recipe: Recipe; name: string; target: string; options: Values }): {
    data: Uint8Array<ArrayBuffer>;
    notes: string[];
  };
  backend(_: { capabilities: unknown }): BackendFacts;
  plans(_: { answer: string; count: number }): { plans: ShownPlan[] };
  correct(_: Correction & { plan: unknown }): ShownPlan;
  request(_: GenerationForm & { capabilities: unknown }): { body: unknown; name: string; takes: number };
}

/** With an `option`, the file can be read once the user has picked one of the `choices` for it. */
export interface Failure {
  message: string;
  abandoned?: boolean;
  option?: string;
  choices?: string[];
}

export type ToWorker = { id: number; name: keyof Calls; args: object } | { abandon: number };

export type FromWorker =
  | { loading: number }
  | { crashed: string }
  | { progress: number }
  | { id: number; result?: unknown; failure?: Failure; heapBytes: number };
