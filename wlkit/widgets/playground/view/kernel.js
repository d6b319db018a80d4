// The view in a notebook, whose source of frames is the kernel. canvas.py describes the messages.

import { BrowserSource } from "./browser.js";
import { download, make, unpack } from "./drawing.js";
import { View } from "./view.js";

const KEEP_MS = 600; // the quiet time after which the notebook's static picture is renewed
const LATE_MS = 1000;

export function render({ model, el }) {
  const name = Math.random().toString(36).slice(2); // a widget can have several views
  let [outbox, awaited, unanswered, sent, quiet, late] = [[], null, [], 0, null, null];
  let [recipe, browser] = [null, null];

  /** One message is out at a time. Meanwhile a control's later value replaces its earlier one. */
  function send(command) {
    if (browser) return browser.send(command);
    clearTimeout(quiet);
    const last = outbox.at(-1);
    const repeats = last?.action === command.action && last.key === command.key;
    if (repeats && !["paint", "save"].includes(command.action)) outbox.pop();
    outbox.push(command);
    if (!["look", "keep"].includes(command.action)) late ??= setInterval(whileLate, LATE_MS);
    flush();
  }

  function whileLate() {
    if (recipe && model.widget_manager?.kernel === null) return leave(); // it has been shut down
    view.say("Waiting for the kernel. It is running a cell, or it has stopped.");
    view.leave.hidden = !recipe;
  }

  /** Go on with the browser's trainer, which also gets the moves that the kernel never answered. */
  function leave() {
    clearInterval(late);
    view.leave.hidden = true;
    browser = new BrowserSource(recipe, (reply) => view.receive(reply));
    browser.isInNotebook = true;
    for (const command of [...unanswered, ...outbox, { action: "go on" }]) browser.send(command);
  }

  function flush() {
    if (awaited || !outbox.length) return;
    [awaited, unanswered, outbox] = [`${name} ${++sent}`, outbox, []];
    try {
      model.send({ id: awaited, commands: unanswered });
    } catch {
      if (recipe) leave(); // the kernel is dead
    }
  }

  function receive(reply) {
    if (browser) return;
    if (reply.id === awaited) {
      clearInterval(late);
      [awaited, unanswered, late] = [null, [], null];
      view.leave.hidden = true;
      if (reply.file) download(reply.file.name, new Blob([unpack(reply.file.content, Uint8Array)]));
    }
    recipe = reply.recipe ?? (recipe && { ...recipe, ...reply.start });
    if (reply.still) renewStill(model, reply.still);
    if (reply.error) view.say(reply.error, true);
    else view.receive(reply, !awaited && !outbox.length);
    if (view.run && view.root.parentElement !== el) comeAlive();
    flush();
    if (awaited) return;
    for (const ticket of reply.tickets) model.send({ ticket });
    clearTimeout(quiet);
    if (reply.unkept && !reply.tickets.length) {
      quiet = setTimeout(() => view.playing || send({ action: "keep" }), KEEP_MS);
    }
  }

  /** A reopened notebook can draw a widget that has no kernel. Its HTML output then stays. */
  function comeAlive() {
    el.append(view.root);
    dispatchEvent(new CustomEvent("wlkit-live", { detail: send }));
  }

  const view = new View(make("div"), send);
  view.root.classList.add("wlkit-live");
  view.onLeave = leave;
  model.on("msg:custom", receive);
  send({ action: "hello" });
  return () => {
    model.off("msg:custom", receive);
    clearTimeout(quiet);
    clearInterval(late);
    browser?.close();
    view.close();
  };
}

/** After a page is reloaded, JupyterLab no longer knows which output the kernel is updating. */
function renewStill(model, { name, data }) {
  for (const { outputs } of model.widget_manager?.context?.model?.cells ?? []) {
    for (let i = 0; i < (outputs?.length ?? 0); i++) {
      const shown = outputs.get(i).data;
      const isOurs = String(shown["text/html"]).includes(name);
      if (isOurs && String(shown["text/html"]) !== data["text/html"]) {
        outputs.set(i, { output_type: "display_data", data, metadata: {} });
      }
    }
  }
}
