// Showing a fit and a ranking.

import { button, byId, element, table } from "./dom.js";

const MOST_ROWS = 200;
const FIRST_RANKS = 8;
const STATUSES = {
  maximum: "Verified maximum",
  boundary: "The best fit is on an edge of the model",
  non_unique: "One of many equally good fits",
};
const ASSUMPTIONS = {
  iid: "Independent, and all alike",
  independent: "Independent, each with its own distribution",
  general: "Dependent in any way",
};
/** Where the API's own message speaks of request fields that this page sets for the user. */
const PAGE_WORDING = {
  discrete_assumed:
    "The data are whole numbers, so they were taken as counts. " +
    "If they are rounded measurements, choose “Find the best continuous”.",
};

function shown(value, digits = 4) {
  if (value == null) return "–";
  const size = Math.abs(value);
  const text =
    size && (size < 1e-4 || size >= 1e15)
      ? value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e")
      : value.toLocaleString("en", { maximumSignificantDigits: Math.max(digits, Math.floor(Math.log10(size)) + 1) });
  return text.replace(/^-/, "−");
}

const fixed = (value, places) =>
  value?.toLocaleString("en", { minimumFractionDigits: places, maximumFractionDigits: places }).replace("-", "−") ?? "–";

export const modelName = (model) => (model.mixture ? `${model.components}-component ${model.mixture} mixture` : model);

/** With enough digits to tell the ends of a narrow interval apart. */
function estimateRow(name, value, interval, error) {
  if (!interval) return [name, shown(value, 15), "fixed", "", ""];
  const { lower, upper, method } = interval;
  const narrowness = Math.ceil(Math.log10(Math.abs(value / (upper - lower))));
  const digits = Number.isFinite(narrowness) ? Math.min(Math.max(narrowness + 2, 4), 15) : 4;
  const range = `${lower == null ? "−∞" : shown(lower, digits)} to ${upper == null ? "∞" : shown(upper, digits)}`;
  return [name, value == null ? "no finite value" : shown(value, digits), range, shown(error, 3), method];
}

/** A message, with its `quoted` parts as code. */
const notice = ({ code, message }) =>
  element(
    "p",
    { className: "notice" },
    ...(PAGE_WORDING[code] ?? message).split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part)),
  );

function showCounts({ free, fixed: known, by_assumption }) {
  byId("counts-summary").textContent =
    `This fit has ${free == null ? "over 2^53" : shown(free)} free and ${known} fixed. ` +
    "The less is assumed about the observations, the more there are to estimate.";
  const rows = Object.entries(ASSUMPTIONS)
    .filter(([key]) => by_assumption[key])
    .map(([key, words]) => {
      const { formula, count } = by_assumption[key];
      return [words, count == null ? formula : formula.includes("^") ? `${formula} = ${shown(count)}` : shown(count)];
    });
  byId("counts-table").replaceChildren(table(["If they are", "Free parameters"], rows));
}

/** `warnings` are any beyond the fit's own. */
export function showFit(fit, confidence, warnings) {
  byId("fit-title").textContent = modelName(fit.model) + (fit.limit ? `, at its ${fit.limit.model} limit` : "");
  const rows = [
    ...Object.entries(fit.estimate).map(([name, value]) =>
      estimateRow(name, value, fit.intervals[name], fit.standard_errors[name]),
    ),
    ...fit.quantiles.map((point) => estimateRow(`${shown(100 * point.probability, 10)}% quantile`, point.value, point)),
  ];
  const facts = [
    STATUSES[fit.status],
    `n = ${shown(fit.n, 10)}`,
    fit.dropped && `${shown(fit.dropped)} dropped for a missing value`,
    `log-likelihood ${fixed(fit.log_likelihood, 2)}`,
    `AIC ${fixed(fit.aic, 1)}`,
    rows.length > MOST_ROWS && `the first ${MOST_ROWS} of ${shown(rows.length)} estimates`,
  ];
  byId("fit-facts").textContent = facts.filter(Boolean).join(" · ");
  byId("warnings").replaceChildren(...[...warnings, ...fit.warnings].map(notice));
  const headings = ["Quantity", "Estimate", `${shown(100 * confidence)}% interval`, "Std. error", "Method"];
  byId("estimates").replaceChildren(table(headings, rows.slice(0, MOST_ROWS), 3));
  showCounts(fit.parameter_count);
}

export function markRanked(model) {
  for (const choice of byId("ranking-table").querySelectorAll("button")) {
    choice.ariaCurrent = choice.textContent === modelName(model) ? "true" : null;
  }
}

export function showRanking({ ranking, skipped, kind }, choose) {
  const distance = ({ chi_square, kolmogorov_smirnov }) => shown((chi_square ?? kolmogorov_smirnov)?.statistic, 3);
  const rows = ranking.map((fit) => [
    button(modelName(fit.model), () => choose(fit.model), { className: "link" }),
    fixed(fit.delta, 1),
    `${fixed(100 * fit.akaike_weight, 0)}%`,
    shown(fit.parameter_count.free),
    fixed(fit.log_likelihood, 2),
    distance(fit.goodness_of_fit),
  ]);
  const misfit = kind === "discrete" ? "Chi-square" : "KS distance";
  const ranks = table(["Model", "ΔAIC", "Weight", "Parameters", "Log-likelihood", misfit], rows, 3);
  byId("ranking-table").replaceChildren(ranks);

  const further = [...ranks.tBodies[0].rows].slice(FIRST_RANKS);
  for (const row of further) row.hidden = true;
  const showAll = button(`Show all ${rows.length}`, () => {
    for (const row of further) row.hidden = false;
    further[0].querySelector("button").focus();
    showAll.remove();
  }, { className: "link", hidden: !further.length });
  const reasons = skipped.map(({ model, reason }) => element("li", {}, `${modelName(model)}: ${reason}`));
  const summary = element("summary", {}, `${skipped.length} with no fit to these data`);
  const details = element("details", { hidden: !skipped.length }, summary, element("ul", {}, ...reasons));
  byId("ranking-rest").replaceChildren(showAll, details);
}
