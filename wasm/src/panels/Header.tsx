import { loading, progress } from "../engine/client.ts";
import logo from "../icon.svg";
import { isHelpOpen } from "../shortcuts.ts";
import { catalogue } from "../state/catalogue.ts";
import { exportClip, target, targetId } from "../state/exporting.ts";
import { type Task, tasks } from "../state/tasks.ts";
import { activeClip, canRedo, canUndo, redo, undo } from "../state/work.ts";
import { Icon, IconButton } from "../widgets/buttons.tsx";
import { Select } from "../widgets/fields.tsx";
import { chooseFiles } from "./choosing.ts";

export function Header() {
  const targets = catalogue.value?.targets ?? [];
  return (
    <header class="header">
      <h1>
        <img src={logo} alt="" /> Kinetiq
      </h1>
      <IconButton icon="open" label="Open" keys="Ctrl+O" onClick={() => chooseFiles("either")} />
      <IconButton icon="undo" label="Undo" keys="Ctrl+Z" disabled={!canUndo.value} onClick={undo} />
      <IconButton icon="redo" label="Redo" keys="Ctrl+Shift+Z" disabled={!canRedo.value} onClick={redo} />
      <Status />
      {targets.length > 0 && (
        <Select
          label="Export format"
          help={target.value?.help}
          value={targetId.value}
          options={targets.map(({ id, label, suffix }) => [
            id,
            label.includes(suffix) ? label : `${label} (${suffix})`,
          ])}
          onChange={(id) => (targetId.value = id)}
        />
      )}
      <button class="primary" disabled={!activeClip.value} onClick={exportClip}>
        <Icon name="download" /> Export
      </button>
      <IconButton icon="help" label="Help" keys="?" onClick={() => (isHelpOpen.value = true)} />
    </header>
  );
}

function Status() {
  const running = [...tasks.value.values()];
  const starting: Task = { label: "Loading the engine", share: loading.value };
  const task = catalogue.value ? (running.find(({ cancel }) => cancel) ?? running.at(-1)) : starting;
  const share = task?.share ?? progress.value;
  return (
    <div class="status" role="status" aria-busy={!!task}>
      <span>{task?.label ?? "Ready"}</span>
      {task && (share === undefined ? <i class="working" /> : <progress value={share} />)}
      {task?.cancel && <IconButton icon="close" label="Cancel" onClick={task.cancel} />}
    </div>
  );
}
