import { clearLoop, findLoop, loop } from "../state/looping.ts";
import { frame, lastFrame, playing, seek, speed, SPEEDS, step, togglePlay } from "../state/playback.ts";
import { view } from "../state/results.ts";
import { IconButton } from "../widgets/buttons.tsx";
import { NumberInput, Select } from "../widgets/fields.tsx";
import { showAll, zoom } from "./scale.ts";

export function Transport() {
  const fps = view.value?.fps;
  return (
    <fieldset class="transport" disabled={!fps}>
      <Counter />
      {fps && (
        <span class="facts">
          of {lastFrame.value} · {(lastFrame.value / fps).toFixed(2)} s · {Number(fps.toFixed(2))} fps
        </span>
      )}
      <div class="buttons">
        <IconButton icon="first" label="First frame" keys="Home" onClick={() => seek(0)} />
        <IconButton icon="back" label="Previous frame" keys="Left" onClick={() => step(-1)} />
        <IconButton
          icon={playing.value ? "pause" : "play"}
          label={playing.value ? "Pause" : "Play"}
          keys="Space"
          onClick={togglePlay}
        />
        <IconButton icon="forward" label="Next frame" keys="Right" onClick={() => step(1)} />
        <IconButton icon="last" label="Last frame" keys="End" onClick={() => seek(Infinity)} />
        <IconButton
          icon="loop"
          label="Seamless loop"
          keys="L"
          pressed={!!loop.value}
          onClick={loop.value ? clearLoop : findLoop}
        />
      </div>
      <Select
        label="Playback speed"
        value={String(speed.value)}
        options={SPEEDS.map((each) => [String(each), `${each}×`])}
        onChange={(each) => (speed.value = Number(each))}
      />
      <IconButton icon="less" label="Zoom out" keys="-" onClick={() => zoom(0.5)} />
      <IconButton icon="add" label="Zoom in" keys="+" onClick={() => zoom(2)} />
      <IconButton icon="fit" label="Show all frames" keys="A" onClick={showAll} />
    </fieldset>
  );
}

function Counter() {
  return <NumberInput label="Frame" whole value={frame.value} onChange={(to) => seek(to ?? 0)} />;
}
