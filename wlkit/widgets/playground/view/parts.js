// The elements of a view. Each control has a sentence that says what it does.

import { make, setText } from "./drawing.js";

const FORMATS = ["PNG", "SVG", "PDF", "HTML"];

const explained = (help) => ({ "data-help": help, "aria-description": help });
const box = (name, ...children) => make("div", { class: name }, ...children);

function button(words, help, onclick, more = {}) {
  return make("button", { type: "button", onclick, ...explained(help), ...more }, words);
}

function menu(name, help, oninput) {
  const select = make("select", { "aria-label": name, oninput, ...explained(help) });
  return [select, make("label", { "data-help": help }, name, select)];
}

/** A button that copies what `textOf` gives. */
function copier(words, help, textOf, more) {
  async function copy({ target }) {
    try {
      await navigator.clipboard.writeText(textOf());
    } catch {
      return prompt("This browser did not let the page copy. Copy it from here:", textOf());
    }
    setText(target, "Copied");
    setTimeout(() => setText(target, words), 1500);
  }
  return button(words, help, copy, more);
}

function toolbar(view, parts) {
  parts.stop = button("Stop", "Pause the training, or go on with it.", () => {
    view.send({ action: view.progress.running ? "stop" : "go on" });
  });
  parts.play = button("Play", "Replay the training from its first epoch.", () => {
    view.setPlaying(!view.playing);
  });
  parts.scrubber = make("input", {
    type: "range",
    "aria-label": "epoch",
    ...explained("Go to an epoch. An epoch is one pass through all the training points."),
    oninput: () => view.goTo(parts.scrubber.valueAsNumber),
    onchange: () => view.tellLook(),
  });
  parts.epoch = make("span", { class: "epoch" });
  const help = "Train again on new points, to see whether a difference is luck.";
  const repeat = button("Repeat over 5 seeds", help, () => view.send({ action: "repeat" }));
  return box("toolbar", parts.stop, parts.play, parts.scrubber, parts.epoch, repeat);
}

function tools(view, parts) {
  const showHelp = "Choose what the maps show: the answers, a probability, or where two differ.";
  const [shown, show] = menu("show", showHelp, () => {
    view.redraw(true);
    view.tellLook();
  });
  const [brushes, paint] = menu("paint", "Choose labels, then draw on a map to add points.", () => {
    view.setBrush(brushes.selectedIndex - 1);
    view.point(null);
  });
  const undo = button("Undo paint", "Bring back the painted points as they were before.", () => {
    view.undoPaint();
  });
  const clear = button("Clear paint", "Remove every painted point.", () => {
    view.send({ action: "move", key: "painted", value: [] });
  });
  Object.assign(parts, { shown, brushes, undo, clear });
  return box("tools", show, paint, undo, clear);
}

function evidence(view, parts) {
  const helps = [
    "The share of points with every answer right. At the dashed lines the learning rate falls tenfold.",
    "A boundary much longer than the Bayes rule's is bending round single points.",
  ];
  parts.charts = helps.map(() => ({ title: make("b"), canvas: make("canvas", { role: "img" }) }));
  const charts = parts.charts.map(({ title, canvas }, i) => {
    return make("div", { "data-help": helps[i] }, title, canvas);
  });
  const told = "Left: each point's true labels. Beside it: the one label that a method is told.";
  parts.dataRow = make("div", { class: "data", "data-help": told });
  parts.tip = make("div", { class: "tip", role: "tooltip", "aria-live": "polite", hidden: "" });
  parts.curves = box("curves", ...charts, parts.tip);
  return box("evidence", parts.dataRow, view.controls.annotator, parts.curves);
}

function sharing(view, parts) {
  parts.line = make("code", {
    tabindex: 0,
    role: "note",
    "aria-label": "these settings as Python",
    ...explained("This line opens the playground with these settings in a notebook."),
    onfocus: () => getSelection().selectAllChildren(parts.line), // so that Ctrl-C copies it
  });
  const code = copier("Copy", "Copy the line of Python.", () => parts.line.textContent);
  const linkHelp = "Copy an address that opens this same picture.";
  const link = copier("Copy link", linkHelp, () => location.href, { class: "of-page" });
  const saves = FORMATS.map((format) => {
    const save = () => {
      if (view.run.isInBrowser) return view.saveSnapshot();
      view.setPlaying(false); // which tells the kernel the epoch that is shown
      view.send({ action: "save", value: format.toLowerCase() });
    };
    const more = { class: format === "PNG" ? "" : "of-kernel", "aria-label": `save as ${format}` };
    return button(format, `Save this picture as ${format}.`, save, more);
  });
  return box("sharing", parts.line, code, link, ...saves);
}

export function partsOf(view) {
  const parts = {
    presets: make("div", { class: "presets", role: "group", "aria-label": "presets" }),
    hint: box("hint"),
    help: box("help"),
    mapRow: box("maps"),
    explanations: box("explanations"),
    status: make("div", { class: "status", role: "status" }),
    leave: button("Train in the browser", "Go on without the kernel.", () => view.onLeave(), {
      hidden: "",
    }),
    legend: make("div", { class: "legend", role: "list", "aria-label": "legend" }),
  };
  const stage = [toolbar(view, parts), box("news", parts.status, parts.leave), parts.mapRow];
  parts.evidence = evidence(view, parts);
  stage.push(box("key", parts.legend, tools(view, parts)), parts.evidence);
  const attributes = {
    class: "wlkit-playground tex2jax_ignore mathjax_ignore",
    onkeydown(event) {
      // Jupyter would take the arrows, Enter, the letters and Ctrl-C. It may still have Ctrl-S.
      const isCopy = event.key === "c" && event.target === parts.line;
      if (isCopy || !(event.ctrlKey || event.metaKey)) event.stopPropagation();
    },
    onpointerover: (event) => view.explain(event.target),
    onpointerleave: () => view.explain(null),
    onfocusin: (event) => view.explain(event.target),
    onfocusout: () => view.explain(null),
  };
  parts.root = make(
    "div",
    attributes,
    box("top", parts.presets, box("advice", parts.help, parts.hint)),
    box("layout", view.controls.element, box("stage", ...stage)),
    sharing(view, parts),
    parts.explanations,
  );
  return parts;
}
