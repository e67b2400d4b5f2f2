// Uses the service through types generated from its OpenAPI document.
import createClient from "openapi-fetch";
import type { components, paths } from "./schema.js";

declare const process: { argv: string[] };
const client = createClient<paths>({ baseUrl: process.argv[2] });

function expect(what: string, got: unknown, wanted: unknown): void {
  if (got !== wanted) throw new Error(`${what} is ${got}, and should be ${wanted}`);
}

const coin = await client.POST("/v1/fit", { body: { model: "bernoulli", observations: "TTHTHTTH" } });
expect("p", coin.data?.estimate.p?.toFixed(9), "0.375000000");
expect("the method", coin.data?.intervals.p.method, "wilson");

const groups = await client.POST("/v1/fit/groups", {
  body: { model: "poisson", observations: [1, 3, 4, 8], groups: ["a", "a", "b", "b"] },
});
// The answer is a string only where CSV was asked for.
expect("the rate of b", typeof groups.data === "object" && groups.data.estimate.rate[1]?.toFixed(9), "6.000000000");

const constant = await client.POST("/v1/fit", { body: { model: "normal", observations: [2, 2, 2] } });
expect("the code", constant.error?.code, "no_mle");

// @ts-expect-error: a misspelt field does not compile.
export const misspelt: components["schemas"]["FitRequest"] = { model: "normal", observations: [1], weight: [1] };

console.log("The TypeScript client type-checks and fits.");
