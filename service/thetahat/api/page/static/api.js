// Calls to the public API, and the same calls written as curl.
// A request is {path, fields}, with a `table` (a File) if its data fields name that table's columns.

import { byId, FieldError } from "./dom.js";

const FIELD_OF_CODE = { unauthorized: "key", no_mle: "model", not_converged: "model", too_large: "data" };
const LONGEST_ARGUMENT = 50_000;

const key = () => byId("key").value.trim();
const formText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

function body({ fields, table }) {
  if (!table) return new Blob([JSON.stringify(fields)], { type: "application/json" });
  const form = new FormData();
  form.append("file", table);
  for (const [name, value] of Object.entries(fields)) form.append(name, formText(value));
  return form;
}

async function refusal(response) {
  if (!response.headers.get("Content-Type")?.includes("problem+json")) {
    return new FieldError("run", `The server answered with status ${response.status}. Try again.`);
  }
  const { code, detail, errors } = await response.json();
  if (code === "unauthorized") {
    return new FieldError("key", key() ? "That key was not accepted." : "This service needs a key. Ask its operator.");
  }
  const [fault] = errors ?? [];
  const [, field, position] = fault?.pointer?.split("/") ?? [];
  if (!field || fault.row != null) return new FieldError(field ?? FIELD_OF_CODE[code] ?? "run", detail);
  return new FieldError(field, /^\d+$/.test(position) ? `Value ${Number(position) + 1}: ${fault.detail}` : fault.detail);
}

export async function send(request, signal) {
  if (/[^ -~]/.test(key())) throw new FieldError("key", "A key has only plain ASCII characters.");
  const headers = key() ? { Authorization: `Bearer ${key()}` } : {};
  const post = request.fields ? { method: "POST", body: body(request) } : {};
  const response = await fetch(request.path, { headers, signal, ...post }).catch((error) => {
    if (signal?.aborted) throw error;
    const cure = request.table ? "If the file has changed, choose it again." : "Check that it is running.";
    throw new FieldError("run", `The request did not reach the service. ${cure}`);
  });
  if (!response.ok) throw await refusal(response);
  return response;
}

export const ask = async (request, signal) => (await send(request, signal)).json();

const quoted = (text) => (/^[\w@=:./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** Standard input for a shell command, ended by a word that the text does not hold. */
function hereDocument(text) {
  let end = "END";
  while (text.includes(end)) end += Math.floor(10 * Math.random());
  return ` <<'${end}'\n${text.replace(/\n$/, "")}\n${end}`;
}

/** `pasted` is the table's text, if it is no file on the user's disk. The key itself is never written out. */
export function curl({ path, fields, table, pasted }) {
  const parts = [`curl ${quoted(new URL(path, document.baseURI).href)}`];
  if (key()) parts.push('-H "Authorization: Bearer $THETAHAT_KEY"');
  let piped = pasted;
  if (table) {
    const name = /^\w[\w.-]*$/.test(table.name) ? table.name : `"./${table.name.replace(/["\\]/g, "\\$&")}"`;
    parts.push(`-F ${quoted(`file=@${pasted ? "-" : name}`)}`);
    for (const [field, value] of Object.entries(fields)) {
      // -F gives meanings to @, < and ; in a value.
      const text = formText(value);
      parts.push(`${/^[\w.-]+$/.test(text) ? "-F" : "--form-string"} ${quoted(`${field}=${text}`)}`);
    }
  } else {
    const json = JSON.stringify(fields);
    if (json.length > LONGEST_ARGUMENT) piped = json;
    parts.push("-H 'Content-Type: application/json'", `-d ${piped ? "@-" : quoted(json)}`);
  }
  return parts.join(" \\\n  ") + (piped ? hereDocument(piped) : "");
}
