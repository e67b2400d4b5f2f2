// Simulated data, drawn from fixed seeds so that everyone sees the same.

function uniforms(seed, count) {
  let state = seed;
  return Array.from({ length: count }, () => (state = (state * 48271) % 2147483647) / 2147483647);
}

const weibull = (u, shape, scale) => scale * (-Math.log(u)) ** (1 / shape);
const gev = (u, location, scale, shape) => location + (scale * ((-Math.log(u)) ** -shape - 1)) / shape;
const normal = (u, v) => Math.sqrt(-2 * Math.log(u)) * Math.cos(2 * Math.PI * v);

function lifetimes() {
  const endOfTest = 1500;
  const hours = uniforms(20240611, 60).map((u) => Math.ceil(weibull(u, 1.8, 1200)));
  return ["hours,running", ...hours.map((t) => (t > endOfTest ? `${endOfTest},yes` : `${t},no`))].join("\n");
}

function floods() {
  const peaks = uniforms(19270415, 65).map((u) => gev(u, 420, 130, 0.15).toFixed(1));
  return ["year,peak flow (m³/s)", ...peaks.map((peak, index) => `${1960 + index},${peak}`)].join("\n");
}

function latencies() {
  const [first, second] = [uniforms(31415926, 400), uniforms(27182818, 400)];
  return ["latency (ms)", ...first.map((u, i) => Math.exp(3.7 + 0.5 * normal(u, second[i])).toFixed(1))].join("\n");
}

/** `settings` holds values for the form's controls, by their IDs. */
export const EXAMPLES = [
  { name: "Coin", text: "TTHTHTTH", settings: { model: "bernoulli" } },
  {
    name: "Lifetimes",
    text: lifetimes(),
    settings: { model: "weibull", observations: "hours", right_censored: "running", quantiles: "0.1" },
  },
  { name: "Floods", text: floods(), settings: { model: "gev", observations: "peak flow (m³/s)", quantiles: "0.99" } },
  { name: "Latencies", text: latencies(), settings: { model: "best", quantiles: "0.5 0.99" } },
];
