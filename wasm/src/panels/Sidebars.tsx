import { signal } from "@preact/signals";
import { activeClip } from "../state/work.ts";
import { BlendPanel } from "./BlendPanel.tsx";
import { CharacterPanel } from "./CharacterPanel.tsx";
import { ClipsPanel } from "./ClipsPanel.tsx";
import { ExportPanel } from "./ExportPanel.tsx";
import { GeneratePanel } from "./GeneratePanel.tsx";
import { LoopPanel } from "./LoopPanel.tsx";
import { PassesPanel } from "./PassesPanel.tsx";
import { PinsPanel } from "./PinsPanel.tsx";
import { NotesPanel, ReportPanel } from "./ReportPanel.tsx";
import { SourcePanel } from "./SourcePanel.tsx";

const TABS = {
  Refine: [ReportPanel, PassesPanel, NotesPanel],
  Edit: [LoopPanel, PinsPanel],
  Blend: [BlendPanel],
  Export: [ExportPanel],
};
const NAMES = Object.keys(TABS) as (keyof typeof TABS)[];

// Where the window is too narrow for two sidebars, the library is one more tab.
const narrow = matchMedia("(max-width: 1099px)");
const isNarrow = signal(narrow.matches);
narrow.addEventListener("change", () => (isNarrow.value = narrow.matches));
const tab = signal<keyof typeof TABS | "Library">("Library");

function LibraryPanels() {
  return (
    <>
      <GeneratePanel />
      <ClipsPanel />
      <CharacterPanel />
      <SourcePanel />
    </>
  );
}

export function Library() {
  return isNarrow.value ? null : (
    <aside class="library" aria-label="Library">
      <LibraryPanels />
    </aside>
  );
}

export function Inspector() {
  const names = isNarrow.value ? (["Library", ...NAMES] as const) : NAMES;
  const open = names.find((name) => name === tab.value) ?? "Refine";
  const clip = activeClip.value;
  return (
    <aside class="inspector" aria-label="Inspector">
      <div class="tabs" role="tablist">
        {names.map((name) => (
          <button key={name} role="tab" aria-selected={name === open} onClick={() => (tab.value = name)}>
            {name}
          </button>
        ))}
      </div>
      <div class="panels" role="tabpanel">
        {open === "Library" ? (
          <LibraryPanels />
        ) : clip ? (
          TABS[open].map((Panel) => <Panel key={Panel} clip={clip} />)
        ) : (
          <p class="hint empty">Open or generate a clip to work on it here.</p>
        )}
      </div>
    </aside>
  );
}
