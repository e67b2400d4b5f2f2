// What pasted text holds. Anything with rows and columns goes to the service as a file, which it reads with care.

import { FieldError } from "./dom.js";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const SEPARATORS = /[\s,;]+/;

const words = (text) => text.split(SEPARATORS).filter(Boolean);
const isNumber = (word) => NUMBER.test(word) && Number.isFinite(Number(word));

/** The numbers in a list. An error belongs beside `field`. */
export function numbers(text, field) {
  if (/\d,\d/.test(text) && /\d,?[\s;]+[\d+.-]/.test(text)) {
    const cure = "Write decimals with a point and no thousands separator, and put a space between numbers.";
    throw new FieldError(field, `A comma between digits could mean several things here. ${cure}`);
  }
  return words(text).map((word, index) => {
    if (!isNumber(word)) throw new FieldError(field, `Value ${index + 1}, “${word.slice(0, 40)}”, is not a number.`);
    return Number(word);
  });
}

/** {kind: "flips" | "numbers" | "labels", observations}, or {kind: "table", text}. */
export function readPasted(pasted) {
  const text = pasted.trim().replace(/^\[([^]*)\]$/, "$1").replaceAll("−", "-");
  const all = words(text);
  if (!all.length) throw new FieldError("data", "Paste some data, choose a file, or click an example.");
  if (all.every((word) => /^[HT]+$/i.test(word)) || /^[01]{8,}$/.test(text)) {
    return { kind: "flips", observations: all.join("").toUpperCase() };
  }
  const lines = text.split("\n").map((line) => line.trim()).filter(Boolean);
  if (lines.length === 1) {
    if (all.some(isNumber)) return { kind: "numbers", observations: numbers(text, "data") };
    const labels = /[,;\t]/.test(text) ? text.split(/[,;\t]/).map((label) => label.trim()).filter(Boolean) : all;
    return { kind: "labels", observations: labels };
  }
  if (!all.every(isNumber) || /\t|\d[,;]\d/.test(text)) return { kind: "table", text: pasted };
  // Many short lines of equal length are rows. Other lines are one list, wrapped.
  const width = words(lines[0]).length;
  if (width > 1 && lines.length > width && lines.every((line) => words(line).length === width)) {
    return { kind: "table", text: lines.map((line) => words(line).join("\t")).join("\n") };
  }
  return { kind: "numbers", observations: numbers(text, "data") };
}
