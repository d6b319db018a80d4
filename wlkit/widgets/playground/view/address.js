// A state is the arguments of `boundary_playground`. This writes it as an address and as Python.

const MOST_PAINTED = 2000;
const MOST_SEED = 2 ** 31 - 1;
const WHOLE = /^(points|test_points|width|epochs?|seed|repeats|mime__(warmup_epochs|code_size))$/;

export const ANSWERS = "the answers";

/** The settings that matter: those of a method that is not shown do not. */
function inUse(state) {
  const isUsed = (key) => !key.includes("__") || state.methods.includes(key.split("__")[0]);
  return Object.entries(state).filter(([key]) => isUsed(key));
}

/** The preset that is nearest, and how the state differs from it. */
export function differences(state, presets) {
  const options = Object.entries(presets).map(([preset, usual]) => {
    const differs = ([key, value]) => JSON.stringify(value) !== JSON.stringify(usual[key]);
    return { preset, changes: inUse(state).filter(differs) };
  });
  return options.reduce((a, b) => (b.changes.length < a.changes.length ? b : a));
}

function inPython(value) {
  if (Array.isArray(value)) return `[${value.map(inPython).join(", ")}]`;
  if (typeof value === "string") return JSON.stringify(value);
  return { true: "True", false: "False", null: "None" }[value] ?? String(value);
}

/** `look` has the `show`, `epoch` and `repeats` that differ from the usual ones. */
export function pythonLine(state, look, presets) {
  const { preset, changes } = differences(state, presets);
  const words = [...changes, ...Object.entries(look)].map(([key, value]) => {
    return value === "your data" ? "data=(X, Y)" : `${key}=${inPython(value)}`;
  });
  if (preset !== "paper") words.unshift(inPython(preset));
  return `import wlkit; wlkit.widgets.boundary_playground(${words.join(", ")})`;
}

export function toAddress(state, look, presets) {
  const { preset, changes } = differences(state, presets);
  const pairs = [["preset", preset], ...changes, ...Object.entries(look)].map(([key, value]) => {
    if (key === "painted") return [key, value.map((point) => point.join("_")).join("*")];
    return [key, key === "methods" ? value.join(" ") : String(value ?? "off")];
  });
  return `#${new URLSearchParams(pairs)}`;
}

/** The state and the look that an address gives, and a complaint for each value that is bad. */
export function fromAddress(hash, recipe) {
  const given = new Map(new URLSearchParams(hash.replace(/^#/, "")));
  const complaints = [];
  const read = (key, parse) => {
    try {
      return parse(given.get(key));
    } catch (error) {
      const pair = `${key}=${given.get(key)}`.slice(0, 60);
      complaints.push(`The address has ${pair}, which is ignored. ${error.message}`);
    }
  };
  const names = Object.keys(recipe.presets);
  const preset = given.has("preset") && read("preset", (text) => oneOf(text, names));
  const [state, look] = [structuredClone(recipe.presets[preset || "paper"]), {}];
  for (const key of [...given.keys()].sort((a, b) => (a === "painted") - (b === "painted"))) {
    if (key === "preset") continue;
    const value = read(key, (text) => parsed(key, text, recipe, state));
    if (value !== undefined) (Object.hasOwn(state, key) ? state : look)[key] = value;
  }
  return { state, look, complaints };
}

function parsed(key, text, recipe, state) {
  if (key === "methods") return methodsIn(text, Object.keys(recipe.methods));
  if (key === "painted") return pointsIn(text, 2 ** recipe.shapes[state.shape].labels.length - 1);
  if (key === "show") return text;
  if (key === "shape") return oneOf(text, Object.keys(recipe.shapes));
  const ranges = { seed: [0, MOST_SEED], epoch: [1, 10_000], repeats: [1, 20] };
  if (Object.hasOwn(ranges, key)) return numberIn(text, ...ranges[key], true);
  if (!Object.hasOwn(recipe.controls, key)) throw new Error("There is no such setting.");
  const { kind, values } = recipe.controls[key];
  if (kind === "menu") return oneOf(text, values);
  if (kind === "box") return oneOf(text, ["true", "false"]) === "true";
  if (text === "off" && values.includes(null)) return null;
  const stops = values.filter((value) => value !== null);
  return numberIn(text, stops[0], stops.at(-1), WHOLE.test(key));
}

function oneOf(text, options) {
  if (!options.includes(text)) throw new Error(`It must be one of: ${options.join(", ")}.`);
  return text;
}

function numberIn(text, least, most, isWhole) {
  const value = text?.trim() ? Number(text) : Number.NaN;
  if (value >= least && value <= most && (!isWhole || Number.isInteger(value))) return value;
  throw new Error(`It must be a ${isWhole ? "whole " : ""}number from ${least} to ${most}.`);
}

function methodsIn(text, options) {
  const methods = text.split(/[ ,]+/).map((method) => oneOf(method, options));
  if (methods.length < 2 || methods.length > 4 || new Set(methods).size < methods.length) {
    throw new Error("It must have two to four different methods.");
  }
  return methods;
}

function pointsIn(text, mostSet) {
  const points = text ? text.split("*") : [];
  if (points.length > MOST_PAINTED) throw new Error(`It may have ${MOST_PAINTED} points.`);
  return points.map((point) => {
    const [x, y, set] = point.split("_");
    return [numberIn(x, -1.5, 1.5), numberIn(y, -1.5, 1.5), numberIn(set, 0, mostSet, true)];
  });
}

export function checkedPaint(points) {
  if (points.length <= MOST_PAINTED) return points;
  throw new Error(`At most ${MOST_PAINTED} points can be painted. Clear them first.`);
}
