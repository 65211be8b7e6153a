import { render } from "preact";
import { App } from "./App.tsx";
import { listenForShortcuts } from "./shortcuts.ts";
import { engineStarted } from "./state/catalogue.ts";
import { hasUnsavedWork } from "./state/exporting.ts";
import { meetHost } from "./state/host.ts";
import { showError } from "./state/notices.ts";
import { runPlayback } from "./state/playback.ts";
import { showResults } from "./state/results.ts";
import { loadMannequin } from "./viewport/mannequin.ts";

render(<App />, document.body);
showResults(loadMannequin());
runPlayback();
listenForShortcuts();
meetHost(engineStarted()).catch(showError);
addEventListener("beforeunload", (event) => hasUnsavedWork() && event.preventDefault());
