import { openFiles, openGround, type Use } from "../state/opening.ts";

/** It offers every file, since the engine knows files by their content too. */
export function chooseFiles(use: Use | "ground"): void {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: use !== "ground" });
  const open = (files: File[]) => (use === "ground" ? openGround(files) : openFiles(files, use));
  input.addEventListener("change", () => void open([...(input.files ?? [])]));
  input.click();
}
