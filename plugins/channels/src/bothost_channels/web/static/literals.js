// What a visitor entered must come back as it was, although the reply around it is Markdown.
// While a reply is parsed, Unicode's noncharacters stand in for the marks in such values.

const MARKS = "\\`*_~[]<>&#|+-";
const FIRST_STAND_IN = 0xfdd0;
const MARK = /[\\`*_~[\]<>&#|]|^[+-](?= )/g;
const STAND_IN = /[\ufdd0-\ufddd]/g;
const NETWORK_PATH = /\\\\[\w.$-]+\\[^\s*`|]*/g;
const BLOCK = /^(#{1,6} |[*+>-] |\||```)/;
const LONGEST_VALUE = 500;

// The lines, form values and words of a visitor's message that Markdown could change.
export function literalsIn(text) {
  const lines = text.split("\n").map((line) => line.trim());
  const isForm = /^[^:]+: /.test(lines[0]) && !BLOCK.test(lines[0]);
  const isPastedMarkdown = lines.length > 1 && !isForm && lines.some((line) => BLOCK.test(line));
  if (isPastedMarkdown) return [];
  const values = lines.map((line) => line.replace(/^.*?: /, ""));
  const words = text.split(/[\s,;"'()“”，。：]+/).map((word) => word.replace(/[.:!?]$/, ""));
  return [...lines, ...values, ...words.filter((word) => !word.includes("`"))].filter(isAtRisk);
}

const isAtRisk = (value) =>
  value.length <= LONGEST_VALUE &&
  value.search(MARK) >= 0 &&
  /[\p{L}\p{N}]/u.test(value) &&
  !/```|:\/\//.test(value);

export function protect(text, literals) {
  const found = [...literals].filter((value) => text.includes(value));
  for (const value of found.sort((a, b) => b.length - a.length)) {
    const whole = new RegExp(`(?<![A-Za-z\\d])${escaped(value)}(?![A-Za-z\\d])`, "g");
    text = text.replace(whole, withStandIns);
  }
  return text.replace(NETWORK_PATH, withStandIns);
}

export const restore = (text) =>
  text.replace(STAND_IN, (standIn) => MARKS[standIn.charCodeAt(0) - FIRST_STAND_IN]);

const withStandIns = (value) =>
  value.replace(MARK, (mark) => String.fromCharCode(FIRST_STAND_IN + MARKS.indexOf(mark)));

const escaped = (value) => value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
