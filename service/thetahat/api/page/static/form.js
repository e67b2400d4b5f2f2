// The form: the data that it holds, the request that it stands for, and errors beside its fields.

import { ask } from "./api.js";
import { byId, element, FieldError } from "./dom.js";
import { numbers, readPasted } from "./pasted.js";

const MODEL_FOR = { flips: "bernoulli", labels: "categorical" };
const columnSelects = [...document.querySelectorAll("select.column")];
const fieldNamed = (name) => [...document.querySelectorAll(".field")].find((field) => field.dataset.field === name);
const isOffered = (name) => !fieldNamed(name).closest("[hidden]");
const chosen = (name) => (isOffered(name) ? byId(name).value.trim() : "");

let catalogue = [];
let file = null;
/** What was last read: {kind, observations}, or {kind: "table", table, pasted}. Null after a change. */
let data = null;

export function clearErrors() {
  for (const error of document.querySelectorAll("form .error")) error.remove();
  for (const control of document.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-describedby");
  }
}

/** Returns the control at fault, if there is one. */
export function showError({ field: name, message }) {
  clearErrors();
  if (["key", "sheet", "trials"].includes(name)) fieldNamed(name).hidden = false;
  if (name === "models") name = "model";
  if (!fieldNamed(name) || !isOffered(name)) name = ["observations", "file"].includes(name) ? "data" : "run";
  const field = fieldNamed(name);
  field.closest("details")?.setAttribute("open", "");
  field.append(element("p", { id: "error", className: "error", role: "alert" }, message));
  const control = field.querySelector("textarea:not([hidden]), select, input:not([hidden])");
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-describedby", "error");
  return control;
}

export async function loadCatalogue(signal) {
  if (catalogue.length) return;
  const { models } = await ask({ path: "v1/models" }, signal);
  if (catalogue.length) return;
  // The others take rows of several values, which this form cannot describe.
  catalogue = models.filter((model) => model.discrete || model.composes_with.includes("quantiles") || model.name === MODEL_FOR.labels);
  for (const [label, continuous] of [["Measurements", true], ["Counts and outcomes", false]]) {
    const options = catalogue.filter((model) => isContinuous(model) === continuous).map(({ name }) => new Option(name));
    byId("model").append(element("optgroup", { label }, ...options));
  }
}

const isContinuous = (model) => !model.discrete && model.composes_with.includes("quantiles");

/** Offer the fields that the chosen model takes. */
export function followModel() {
  const model = catalogue.find(({ name }) => name === byId("model").value);
  byId("model-description").textContent = model?.description ?? "Fits every model that suits the data, and ranks them.";
  fieldNamed("trials").hidden = !model?.composes_with.includes("trials");
  fieldNamed("components").hidden = !model?.composes_with.includes("mixture");
  fieldNamed("assumption").hidden = model?.name !== MODEL_FOR.flips;
}

export function forgetData() {
  data = null;
}

export function setFile(chosenFile) {
  file = chosenFile;
  forgetData();
  byId("file").value = byId("sheet").value = byId("data-summary").textContent = "";
  byId("file-name").textContent = file?.name ?? "";
  byId("data").hidden = Boolean(file);
  byId("chosen-file").hidden = !file;
  fieldNamed("sheet").hidden = !/\.xlsx$/i.test(file?.name);
  offerColumns([]);
}

/** Empty every field but the key. */
export function reset() {
  const key = byId("key").value;
  byId("form").reset();
  byId("key").value = key;
  setFile(null);
}

function offerColumns(columns) {
  for (const part of document.querySelectorAll(".for-table")) part.hidden = !columns.length;
  const names = columns.map(({ name }) => name);
  const numeric = columns.filter((column) => column.first_cells.some((cell) => /^[+-]?[.,]?\d/.test(cell)));
  // With several columns of numbers, a guess could fit the wrong one unnoticed.
  const obvious = columns.length === 1 ? names[0] : numeric.length === 1 ? numeric[0].name : "";
  for (const select of columnSelects) {
    const [before, isMain] = [select.value, select.id === "observations"];
    select.replaceChildren(new Option(isMain ? "Choose…" : "None", ""), ...names.map((name) => new Option(name, name)));
    select.value = names.includes(before) ? before : isMain ? obvious : "";
  }
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${count === 1 ? noun.slice(0, -1) : noun}`;

/** Work out what the data are, and offer their columns. */
export async function readData(signal) {
  if (data) return;
  byId("data-summary").textContent = "";
  const { kind, observations, text } = file ? { kind: "table" } : readPasted(byId("data").value);
  if (observations) {
    offerColumns([]);
    byId("data-summary").textContent = counted(observations.length, kind);
    data = { kind, observations };
    return;
  }
  const table = file ?? new File([text], "pasted.csv");
  const { columns } = await ask({ path: "v1/columns", fields: given({ sheet: chosen("sheet") }), table }, signal);
  offerColumns(columns);
  byId("data-summary").textContent = `A table with ${counted(columns.length, "columns")}`;
  const hasDigits = (name) => columns.find((column) => column.name === name).first_cells.some((cell) => /\d/.test(cell));
  data = { kind, table, pasted: text, hasDigits };
}

const given = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== ""));

function dataFields() {
  const trials = chosen("trials");
  if (!data.table) return given({ observations: data.observations, trials: trials && numbers(trials, "trials")[0] });
  if (!chosen("observations")) throw new FieldError("observations", "Choose the column to fit.");
  const names = [...columnSelects.map(({ id }) => id), "trials", "sheet", "missing", "decimal"];
  return given(Object.fromEntries(names.map((name) => [name, chosen(name)])));
}

/** The requests that the form stands for: `comparison` if the model is yet to be found, and `fitOf(model)`. */
export function requests() {
  const { table, pasted } = data;
  const fields = dataFields();
  const kind = table && !data.hasDigits(fields.observations) ? "labels" : data.kind;
  if (byId("model").value.startsWith("best") && MODEL_FOR[kind]) {
    byId("model").value = MODEL_FOR[kind];
    followModel();
  }
  const name = byId("model").value;
  const [quantiles, confidence, components] = ["quantiles", "confidence", "components"].map(chosen);
  const options = given({
    quantiles: quantiles && numbers(quantiles, "quantiles"),
    confidence: confidence && Number(confidence),
    assumption: chosen("assumption"),
  });
  const models = name === "best continuous" ? { models: catalogue.filter(isContinuous).map((model) => model.name) } : {};
  return {
    model: components ? { mixture: name, components: Number(components) } : name,
    comparison: name.startsWith("best") && { path: "v1/compare", fields: { ...fields, ...models }, table, pasted },
    fitOf: (model) => ({ path: "v1/fit", fields: { model, ...fields, ...options }, table, pasted }),
  };
}
