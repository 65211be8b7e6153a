/** A recipe is all that decides one clip. The engine keeps no other state, so undo is only an older recipe. */

import type { Values } from "./calls.ts";

/** The first and last frame of a stretch, counted from 0 in the raw motion. */
export type Span = readonly [first: number, last: number];
export type Point = readonly [x: number, y: number, z: number];

/** A file in the page's memory. `others` came with it, such as a glTF's buffers. */
export interface Held {
  id: string;
  name: string;
  blob: Blob;
  others: Held[];
}

/** The engine's ReadOptions, as a user types them. */
export type ReadOptions = Partial<Record<string, string>>;

export interface FileSource {
  kind: "file" | "take";
  file: Held;
  options: ReadOptions;
}

export interface BlendSource {
  kind: "blend";
  first: Recipe;
  second: Recipe;
  settings: Record<string, Values[string] | number[]>;
}

/** The character that plays a clip. "auto" is the file's own if it has a surface, or else `otherwise` or the mannequin. */
export type Cast =
  | { kind: "auto"; otherwise?: FileSource }
  | { kind: "own" | "mannequin" }
  | { kind: "platform"; name: string }
  | { kind: "avatar"; source: FileSource };

export interface Refinement {
  off: string[];
  values: Values;
}

/** `offset` is from where the joint is without pins. A `held` joint keeps its place on `frame` all through. */
export interface Pin {
  role: string;
  first: number;
  last: number;
  frame: number;
  offset: Point;
  /** The character that it was dragged on. */
  on: { legLength: number; heading: number };
  held: boolean;
}

export type Contacts = Record<string, Span[]>;
export type Travel = "kept" | "in place" | "root";

export interface Edits {
  refine: Refinement;
  /** The floor and the scope, which suit one clip only. */
  scene: Values;
  ground?: Held;
  /** Set by hand. Without them, contacts are detected. */
  contacts?: Contacts;
  pins: Pin[];
  /** Without a range, the best cycle is found. Only a `closed` loop changes the motion. */
  loop?: { range?: Span; closed: boolean; values?: Values };
  travel: Travel;
  /** A blend's timing when these edits' frames were chosen. The engine fills it in. */
  timing?: unknown;
}

export interface Recipe extends Edits {
  source: FileSource | BlendSource;
  cast: Cast;
}
