"use strict";
// Numbers as text, and ranges of numbers. A range is [low, high].

const MISSING = "–";
const MOST_DECIMALS = 6;
const ROUNDED = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 5 });
const ROUGH = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 2 });
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 8 });
const FIXED = Array.from(
  { length: MOST_DECIMALS + 1 },
  (_, count) =>
    new Intl.NumberFormat("en-US", { minimumFractionDigits: count, maximumFractionDigits: count }),
);

function valueText(value, column) {
  if (value === null) return MISSING;
  if (value === 0) return "0";
  return FIXED[column.decimals]?.format(value) ?? value.toExponential(3);
}

// With the column's decimals, so that a table lines up, unless those would show it as 0.
function errorText(error, column) {
  if (!error) return "";
  return ` ± ${column && error >= 10 ** -column.decimals ? valueText(error, column) : ROUGH.format(error)}`;
}

// A point's value in a column, with its standard error where it has one.
function measureText(point, column) {
  return valueText(point.values[column.number], column) + errorText(point.errors[column.number], column);
}

function titleOf(column) {
  return column.unit ? `${column.name} (${column.unit})` : column.name;
}

function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

function extent(values) {
  const known = values.filter((value) => value !== null);
  return known.length
    ? [known.reduce((a, b) => Math.min(a, b)), known.reduce((a, b) => Math.max(a, b))]
    : [0, 1];
}

function padded([low, high], share = 0.08) {
  const margin = share * (high - low || Math.abs(low) || 1);
  return [low - margin, high + margin];
}

function isWithin(value, [low, high]) {
  return low <= value && value <= high;
}

// Whether taking in a value would stretch a range by at most half.
function isNear(value, range) {
  return isWithin(value, padded(range, 0.5));
}

// The linear map from one range to another.
function scale([low, high], [start, end]) {
  return (value) => start + ((value - low) / (high - low)) * (end - start);
}

// About `count` round values within a range, each with its text.
function ticks([low, high], count) {
  const rough = (high - low) / Math.max(count, 2);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= 0.7 * rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => {
    const value = Number(((first + i) * step).toPrecision(12));
    return { value, text: step >= 1000 ? COMPACT.format(value) : String(value) };
  });
}
