// The plots of the fit on show. Each is fetched when it is first looked at.

import { send } from "./api.js";
import { modelName } from "./answer.js";
import { button, byId, element } from "./dom.js";

const KINDS = {
  density: "Density",
  cdf: "CDF",
  survival: "Survival",
  qq: "Q-Q",
  probability: "Probability paper",
  likelihood: "Likelihood",
};
const MOST_PARAMETERS = 200;

let fitRequest = null;
let kind = "density";
/** The signal of the newest drawing. An older one can end after it, and must then leave the frame alone. */
let newest = null;
/** Object URLs, by the fields that were sent. */
const images = new Map();

async function imageFor(fields, signal) {
  const key = JSON.stringify(fields);
  if (!images.has(key)) {
    const request = { ...fitRequest, path: "v1/plot", fields: { ...fitRequest.fields, ...fields } };
    images.set(key, URL.createObjectURL(await (await send(request, signal)).blob()));
  }
  return images.get(key);
}

export async function drawPlot(signal) {
  const [frame, save] = [byId("plot"), byId("save-plot")];
  for (const tab of byId("plot-kinds").children) tab.ariaPressed = tab.value === kind;
  const curve = byId("plot-parameter");
  byId("plot-parameter-field").hidden = kind !== "likelihood" || curve.length < 2;
  const fields = { kind, width: Math.min(Math.max(frame.clientWidth, 280), 1600) };
  if (fitRequest.table) fields.label = fitRequest.fields.observations.slice(0, 200);
  if (kind === "likelihood" && curve.value) fields.curve = curve.value;
  frame.ariaBusy = save.hidden = true;
  newest = signal;
  try {
    const src = await imageFor(fields, signal);
    const image = element("img", { src, alt: `${KINDS[kind]} plot of the ${modelName(fitRequest.fields.model)} fit` });
    await image.decode();
    signal.throwIfAborted();
    frame.replaceChildren(image);
    Object.assign(save, { href: src, download: `${kind}.svg`, hidden: false });
  } catch (error) {
    const notice = signal.aborted ? "" : element("p", { className: "notice", role: "alert" }, error.message);
    if (newest === signal) frame.replaceChildren(notice);
    signal.throwIfAborted();
  } finally {
    if (newest === signal) frame.ariaBusy = false;
  }
}

/** `redraw` runs `drawPlot` as a job that can be cancelled. */
export function offerPlots(request, fit, redraw) {
  for (const url of images.values()) URL.revokeObjectURL(url);
  images.clear();
  fitRequest = request;
  const { model, assumption } = request.fields;
  const kinds = model === "categorical" || assumption ? ["density"] : model === "bernoulli" ? ["likelihood", "density"] : Object.keys(KINDS);
  if (String(kinds) !== String([...byId("plot-kinds").children].map((tab) => tab.value))) [kind] = kinds;
  const choose = (event) => {
    kind = event.target.value;
    redraw();
  };
  byId("plot-kinds").replaceChildren(...kinds.map((value) => button(KINDS[value], choose, { value })));
  byId("plot-kinds").hidden = kinds.length < 2;
  const names = Object.keys(fit.intervals).slice(0, MOST_PARAMETERS);
  byId("plot-parameter").replaceChildren(...names.map((name) => new Option(name, name)));
  byId("plot-parameter").onchange = redraw;
}
