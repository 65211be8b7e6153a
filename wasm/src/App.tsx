import { DropZone } from "./panels/DropZone.tsx";
import { Header } from "./panels/Header.tsx";
import { Help } from "./panels/Help.tsx";
import { Inspector, Library } from "./panels/Sidebars.tsx";
import { Timeline } from "./timeline/Timeline.tsx";
import { Viewport } from "./viewport/Viewport.tsx";

export function App() {
  return (
    <div class="app">
      <Header />
      <Library />
      <Viewport />
      <Inspector />
      <Timeline />
      <DropZone />
      <Help />
    </div>
  );
}
