// What each action on the page does. One job runs at a time, and starting another cancels it.

import { markRanked, showFit, showRanking } from "./answer.js";
import { ask, curl } from "./api.js";
import { button, byId, FieldError } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import * as form from "./form.js";
import { drawPlot, offerPlots } from "./plots.js";

const TYPING_PAUSE_MS = 400;
const COPIED_MS = 1500;

let running = null;
let typingTimer;

function showStatus(text, isWorking) {
  if (!isWorking && document.activeElement === byId("cancel")) byId("run").focus();
  byId("status").textContent = text;
  byId("status").classList.toggle("working", isWorking);
  byId("cancel").hidden = !isWorking;
}

/** A job that the user did not ask for, such as reading what is being typed, leaves the focus where it is. */
async function job(doing, work, { takesFocus = true } = {}) {
  clearTimeout(typingTimer);
  running?.abort();
  const own = (running = new AbortController());
  form.clearErrors();
  showStatus(doing, true);
  try {
    await work(own.signal);
  } catch (error) {
    if (own.signal.aborted) return;
    const control = form.showError(error instanceof FieldError ? error : { field: "run", message: String(error) });
    if (takesFocus) control?.focus();
  } finally {
    if (running === own) showStatus(own.signal.aborted ? "Cancelled." : "", false);
  }
}

/** `asked` holds the requests whose curl to show before the fit's own. */
async function fitAndShow(request, signal, { asked = [], warnings = [], isRanked = false } = {}) {
  const fit = await ask(request, signal);
  showFit(fit, request.fields.confidence ?? 0.95, warnings);
  markRanked(fit.model);
  byId("curl").textContent = [...asked, request].map(curl).join("\n\n");
  for (const id of ["fit", "counts", "request"]) byId(id).hidden = false;
  byId("welcome").hidden = true;
  byId("ranking").hidden = !isRanked;
  byId("output").classList.remove("stale");
  byId("fit-title").focus();
  offerPlots(request, fit, () => job("Drawing…", drawPlot));
  showStatus("Drawing…", true);
  await drawPlot(signal);
}

async function run(signal, settings = {}) {
  byId("output").classList.add("stale");
  await form.loadCatalogue(signal);
  await form.readData(signal);
  for (const [id, value] of Object.entries(settings)) byId(id).value = value;
  if (settings.model) form.followModel();
  const { model, comparison, fitOf } = form.requests();
  if (!comparison) return fitAndShow(fitOf(model), signal);

  showStatus("Ranking models…", true);
  const ranked = await ask(comparison, signal);
  const show = (chosen, own) =>
    fitAndShow(fitOf(chosen), own, { asked: [comparison], warnings: ranked.warnings, isRanked: true });
  showRanking(ranked, (chosen) => job("Fitting…", (own) => show(chosen, own)));
  await show(ranked.ranking[0].model, signal);
}

/** Acting when a field loses the focus would move the form in the middle of a click, which would then miss. */
function afterTyping(action) {
  running?.abort();
  clearTimeout(typingTimer);
  typingTimer = setTimeout(action, TYPING_PAUSE_MS);
}

function dataChanged() {
  form.forgetData();
  byId("output").classList.add("stale");
  job("Reading…", form.readData, { takesFocus: false });
}

function useFile(file) {
  form.setFile(file);
  dataChanged();
}

function useExample({ text, settings }) {
  form.reset();
  byId("data").value = text;
  job("Fitting…", (signal) => run(signal, settings));
}

async function copyCurl() {
  getSelection().selectAllChildren(byId("curl"));
  try {
    await navigator.clipboard.writeText(byId("curl").textContent);
  } catch {
    // Browsers offer that clipboard only on HTTPS and loopback.
    if (!document.execCommand("copy")) return;
  }
  getSelection().removeAllRanges();
  byId("copy").textContent = "Copied";
  setTimeout(() => (byId("copy").textContent = "Copy"), COPIED_MS);
}

byId("form").onsubmit = (event) => {
  event.preventDefault();
  job("Fitting…", run);
};
byId("data").oninput = () => {
  form.forgetData();
  afterTyping(() => (byId("data").value.trim() ? dataChanged() : form.setFile(null)));
};
byId("data").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
};
byId("choose-file").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => target.files.length && useFile(target.files[0]);
byId("remove-file").onclick = () => {
  running?.abort();
  form.clearErrors();
  form.setFile(null);
  byId("data").focus();
};
byId("sheet").oninput = () => {
  form.forgetData();
  afterTyping(dataChanged);
};
byId("key").oninput = () => afterTyping(() => job("Checking the key…", form.loadCatalogue, { takesFocus: false }));
byId("model").onchange = form.followModel;
byId("cancel").onclick = () => running.abort();
byId("copy").onclick = copyCurl;
byId("examples").append(...EXAMPLES.map((example) => button(example.name, () => useExample(example))));

document.addEventListener("keydown", (event) => event.key === "Escape" && running?.abort());
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") useFile(event.dataTransfer.files[0]);
  });
}

form.followModel();
// Not a job, so that an early click does not cancel it.
form.loadCatalogue().catch(form.showError);
