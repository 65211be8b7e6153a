import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { chooseFiles } from "../panels/choosing.ts";
import { Notices } from "../panels/Notices.tsx";
import { overlays, recentred } from "../state/overlays.ts";
import { view } from "../state/results.ts";
import { activeClip } from "../state/work.ts";
import { IconButton } from "../widgets/buttons.tsx";
import { Stage } from "./stage.ts";

const TOGGLES = [
  ["ghost", "Raw motion as a ghost", "G"],
  ["skeleton", "Skeleton", "S"],
  ["contacts", "Contact marks", "C"],
  ["follow", "Follow camera", "T"],
] as const;

export function Viewport() {
  const [canvas, handles] = [useRef<HTMLCanvasElement>(null), useRef<HTMLDivElement>(null)];
  const hasWebGl = useSignal(true);
  useEffect(() => {
    try {
      void new Stage(canvas.current!, handles.current!);
    } catch {
      hasWebGl.value = false;
    }
  }, []);
  return (
    <section class="viewport" aria-label="Viewport">
      <canvas ref={canvas} />
      <div class="handles" ref={handles} hidden />
      <div class="toolbar">
        {TOGGLES.map(([name, label, key]) => (
          <IconButton
            key={name}
            icon={name}
            label={label}
            keys={key}
            pressed={overlays[name].value}
            onClick={() => (overlays[name].value = !overlays[name].value)}
          />
        ))}
        <IconButton icon="centre" label="Centre on the character" keys="F" onClick={() => recentred.value++} />
      </div>
      {view.value && (
        <div class="legend">
          {overlays.ghost.value && <span class="raw">Raw</span>}
          <span class="refined">{view.value.draft ? "Refined, not yet fitted to the mesh" : "Refined"}</span>
        </div>
      )}
      {!hasWebGl.value && <p class="no-webgl">This browser has no WebGL 2, so nothing is drawn. All else works.</p>}
      {!activeClip.value && (
        <div class="welcome">
          <div>
            <strong>Drop a motion file, and your avatar</strong>
            <p>They are cleaned in this page, and never leave your machine.</p>
          </div>
          <button class="primary" onClick={() => chooseFiles("either")}>
            Open files
          </button>
        </div>
      )}
      <Notices />
    </section>
  );
}
