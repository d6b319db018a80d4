// What is on screen, as a PNG file: each canvas and each word, at the place that it has there.

import { download, make } from "./drawing.js";

const MARGIN = 10;
const SCALE = 2;

/** The `sections` are put under each other. */
export function saveSnapshot(sections, background) {
  const boxes = sections.map((section) => section.getBoundingClientRect());
  const width = Math.max(...boxes.map((box) => box.width)) + 2 * MARGIN;
  const height = boxes.reduce((sum, box) => sum + box.height + MARGIN, MARGIN);
  const canvas = make("canvas", { width: SCALE * width, height: SCALE * height });
  const context = canvas.getContext("2d");
  context.scale(SCALE, SCALE);
  context.fillStyle = background;
  context.fillRect(0, 0, width, height);
  sections.forEach((section, i) => {
    context.translate(0, MARGIN);
    context.save();
    context.translate((width - boxes[i].width) / 2 - boxes[i].left, -boxes[i].top);
    for (const each of section.querySelectorAll("canvas")) {
      const box = each.getBoundingClientRect();
      context.drawImage(each, box.left, box.top, box.width, box.height);
    }
    copyWords(section, context);
    context.restore();
    context.translate(0, boxes[i].height);
  });
  canvas.toBlob((blob) => download("playground.png", blob));
}

function copyWords(section, context) {
  const texts = document.createTreeWalker(section, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (texts.nextNode()) {
    const text = texts.currentNode;
    const { color, fontWeight, fontSize, fontFamily } = getComputedStyle(text.parentElement);
    const font = `${fontWeight} ${fontSize} ${fontFamily}`;
    Object.assign(context, { font, fillStyle: color, textBaseline: "middle" });
    for (const { 0: word, index } of text.data.matchAll(/\S+/g)) {
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      const box = range.getClientRects()[0]; // hidden text has none
      if (box) context.fillText(word, box.left, box.top + box.height / 2);
    }
  }
}
