// The arena: steps from left to right and addresses from bottom to top, under a lane with the moves.
const MARGIN = { left: 76, right: 12, top: 62, bottom: 38 };
const LANE = { top: 8, height: 34 };
const LETTER_WIDTH = 6.4;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function ticks(low, high, spacing) {
  const first = Math.ceil(low / spacing);
  return Array.from({ length: Math.floor(high / spacing) - first + 1 }, (_, i) => (first + i) * spacing);
}

function groupBy(items, getKey) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(getKey(item))) groups.set(getKey(item), []);
    groups.get(getKey(item)).push(item);
  }
  return groups;
}

class MemoryMap {
  constructor(svg, report, onDraw) {
    Object.assign(this, { svg, report, onDraw, isFound: null });
    this.copiesInto = this.copiesByWrittenTensor();
    this.copiesAt = groupBy(report.copies.filter((copy) => !copy.once), (copy) => copy.step);
    this.tensors = this.nestedTensors();
    this.whole = { steps: [0, Math.max(report.steps.length, 1)], bytes: [0, Math.max(report.arena_bytes, 1)] };
    this.listenForZoom();
    this.show(this.whole);
    addEventListener("resize", () => this.draw());
  }

  // A copy names the tensor that it completes, of which its step may write only some parts.
  copiesByWrittenTensor() {
    const { copies, setup, steps, tensors } = this.report;
    const liesIn = (part, whole) => part === whole || (part !== null && liesIn(tensors[part].parent, whole));
    const found = new Map();
    for (const copy of copies) {
      const parts = (copy.once ? setup : steps)[copy.step].outputs.filter((part) => liesIn(part, copy.tensor));
      for (const part of parts.length ? parts : [copy.tensor]) {
        found.set(tensors[part], [...(found.get(tensors[part]) ?? []), copy]);
      }
    }
    return found;
  }

  // Parents first, so that their views are drawn over them. A step that uses a tensor uses all its views, so a
  // part of a concat is drawn until the whole has been read.
  nestedTensors() {
    const { steps, tensors } = this.report;
    const uses = new Map();
    steps.forEach(({ inputs, outputs }, step) => {
      for (const i of [...inputs, ...outputs]) uses.set(tensors[i], [uses.get(tensors[i])?.[0] ?? step, step]);
    });
    const widest = ([first, last], other = [first, last]) => [Math.min(first, other[0]), Math.max(last, other[1])];
    const children = groupBy(tensors.filter(({ memory }) => memory === "arena"), ({ parent }) => tensors[parent]);
    const nested = [{ tensor: undefined, depth: -1, used: [Infinity, -Infinity] }];
    for (const { tensor: parent, depth, used } of nested) {
      for (const tensor of children.get(parent) ?? []) {
        const life = widest([tensor.first_step, tensor.last_step], used);
        nested.push({ tensor, depth: depth + 1, life, used: widest(used, uses.get(tensor)) });
      }
    }
    return nested.slice(1);
  }

  show(window) {
    this.window = window;
    this.draw();
  }

  find(isFound) {
    this.isFound = isFound;
    this.draw();
  }

  showCopy(copy) {
    const step = copy.once ? this.report.tensors[copy.tensor].first_step : copy.step;
    this.isFound = (tensor) => this.copiesInto.get(tensor)?.includes(copy);
    this.show({ ...this.whole, steps: [Math.max(step - 12, 0), Math.min(step + 13, this.whole.steps[1])] });
  }

  draw() {
    const { svg } = this;
    const { steps, bytes } = this.window;
    const { width, height } = svg.getBoundingClientRect();
    const area = { left: MARGIN.left, right: width - MARGIN.right, top: MARGIN.top, bottom: height - MARGIN.bottom };
    this.area = area;
    this.x = (step) => area.left + ((step - steps[0]) / (steps[1] - steps[0])) * (area.right - area.left);
    this.y = (byte) => area.bottom - ((byte - bytes[0]) / (bytes[1] - bytes[0])) * (area.bottom - area.top);

    svg.replaceChildren();
    byId("tooltip").hidden = true;
    const hatch = { id: "hatch", width: 7, height: 7, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" };
    add(add(svg, "pattern", hatch), "line", { y2: 7 });
    this.drawAxes();
    this.drawTensors();
    this.drawMoves();
    this.drawBound();
    this.onDraw(this);
  }

  drawAxes() {
    const { svg, area } = this;
    const { steps, bytes } = this.window;
    const byteSpacing = 2 ** Math.max(0, Math.ceil(Math.log2((bytes[1] - bytes[0]) / 9)));
    for (const byte of ticks(...bytes, byteSpacing)) {
      const y = this.y(byte);
      const label = byteSpacing * 64 < bytes[1] ? formatCount(byte) : formatSize(byte);
      add(svg, "line", { x1: area.left, x2: area.right, y1: y, y2: y, class: "grid" });
      add(svg, "text", { x: area.left - 8, y: y + 4, "text-anchor": "end" }, label);
    }
    const least = Math.max(1, ((steps[1] - steps[0]) * 70) / Math.max(area.right - area.left, 70));
    const decade = 10 ** Math.floor(Math.log10(least));
    const stepSpacing = [1, 2, 5, 10].find((factor) => factor * decade >= least) * decade;
    for (const step of ticks(steps[0], steps[1] - 0.5, stepSpacing)) {
      add(svg, "text", { x: this.x(step + 0.5), y: area.bottom + 16, "text-anchor": "middle" }, formatCount(step));
    }
    add(svg, "text", { x: (area.left + area.right) / 2, y: area.bottom + 33, "text-anchor": "middle" }, "step");
  }

  // The visible part of a lifetime and a range of addresses, or null.
  boxOf([first, last], [low, high], inset) {
    const { area } = this;
    const [left, right] = [first, last + 1].map((step) => clamp(this.x(step), area.left, area.right));
    const [top, bottom] = [high, low].map((byte) => clamp(this.y(byte), area.top, area.bottom));
    if (left >= right || top >= bottom) return null;
    const [dx, dy] = [right - left, bottom - top].map((size) => Math.min(inset, size / 6));
    return { x: left + dx, y: top + dy, width: right - left - 2 * dx, height: bottom - top - 2 * dy };
  }

  drawTensors() {
    const drawn = [];
    for (const { tensor, depth, life } of this.tensors) {
      const box = this.boxOf(life, tensor.span, 1.5 * Math.min(depth, 3));
      if (!box) continue;
      const emphasis = !this.isFound ? "" : this.isFound(tensor) ? "found" : "dimmed";
      const kind = `${depth ? "view" : ""} ${this.copiesInto.has(tensor) ? "copied" : ""}`;
      const rect = add(this.svg, "rect", { ...box, class: `tensor ${kind} ${emphasis}` });
      explainOnHover(rect, () => this.describeTensor(tensor));
      if (tensor.span[1] - tensor.span[0] > tensor.bytes) add(this.svg, "rect", { ...box, class: "hatch" });
      drawn.push({ tensor, box, emphasis });
    }
    drawn.forEach((item, i) => this.drawName(item, () => drawn.slice(i + 1)));
  }

  // Along the longer side, where there is room and no view lies over it. Names differ most at their ends.
  drawName({ tensor, box, emphasis }, getLater) {
    const isUpright = box.height > box.width && box.width < 14 * LETTER_WIDTH;
    const [length, thickness] = isUpright ? [box.height, box.width] : [box.width, box.height];
    const room = Math.floor((length - 8) / LETTER_WIDTH);
    const name = tensor.name.replace(/_output_0$/, ""); // as PyTorch ends every one
    if (thickness < 13 || room < Math.min(name.length, 12)) return;
    const text = name.length <= room ? name : `…${name.slice(1 - room)}`;
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    const [dx, dy] = isUpright ? [6, (text.length * LETTER_WIDTH) / 2] : [(text.length * LETTER_WIDTH) / 2, 6];
    const covers = ({ box: other }) =>
      other.x < x + dx && x - dx < other.x + other.width && other.y < y + dy && y - dy < other.y + other.height;
    if (getLater().some(covers)) return;
    const transform = `translate(${x} ${y}) rotate(${isUpright ? -90 : 0})`;
    add(this.svg, "text", { y: 4, transform, "text-anchor": "middle", class: `name ${emphasis}` }, text);
  }

  drawMoves() {
    const { svg, area } = this;
    const base = LANE.top + LANE.height;
    add(svg, "text", { x: area.left - 8, y: base, "text-anchor": "end" }, "moves");
    add(svg, "line", { x1: area.left, x2: area.right, y1: base, y2: base, class: "grid" });
    if (!this.copiesAt.size) add(svg, "text", { x: area.left, y: base - 6 }, "none");
    const bytesOf = (copies) => copies.reduce((sum, copy) => sum + copy.bytes, 0);
    const most = [...this.copiesAt.values()].reduce((largest, copies) => Math.max(largest, bytesOf(copies)), 1);
    for (const [step, copies] of this.copiesAt) {
      const box = this.boxOf([step, step], this.window.bytes, 0);
      if (!box) continue;
      const height = Math.max(3, (LANE.height * bytesOf(copies)) / most);
      const bar = add(svg, "rect", { x: box.x, y: base - height, width: Math.max(box.width, 2), height, class: "move" });
      explainOnHover(bar, () => [`Step ${step} moves ${formatSize(bytesOf(copies))}`, ...copies.map(describeCopy)]);
    }
  }

  drawBound() {
    const { svg, area, report } = this;
    const y = this.y(report.peak_live_bytes);
    if (!report.arena_bytes) {
      const middle = { x: (area.left + area.right) / 2, y: (area.top + area.bottom) / 2, "text-anchor": "middle" };
      add(svg, "text", middle, "The arena is empty: every tensor lies in an input, an output or a constant.");
    } else if (y >= area.top - 0.5 && y <= area.bottom) {
      add(svg, "line", { x1: area.left, x2: area.right, y1: y, y2: y, class: "bound" });
      add(svg, "text", { x: area.right, y: y - 5, "text-anchor": "end" }, "lower bound");
    }
  }

  describeTensor(tensor) {
    const { steps, tensors } = this.report;
    const stepName = (step) => (steps[step] ? `${step} (${steps[step].op ?? "move"} ${steps[step].name})` : step);
    return [
      tensor.name,
      `${tensor.dtype} (${tensor.shape.join(", ")}), ${formatSize(tensor.bytes)}`,
      `offset ${formatCount(tensor.offset)}, strides (${tensor.strides.join(", ")})`,
      `first used in step ${stepName(tensor.first_step)}`,
      `last used in step ${stepName(tensor.last_step)}`,
      ...(tensor.parent === null ? [] : [`a view in ${tensors[tensor.parent].name}`]),
      ...(this.copiesInto.get(tensor) ?? []).map(describeCopy),
    ];
  }

  listenForZoom() {
    const { svg } = this;
    const pointOf = (event) => {
      const origin = svg.getBoundingClientRect();
      const { left, right, top, bottom } = this.area;
      return [clamp(event.clientX - origin.left, left, right), clamp(event.clientY - origin.top, top, bottom)];
    };
    const boxTo = (event) => {
      const [[x0, y0], [x1, y1]] = [drag.start, pointOf(event)];
      return { x: Math.min(x0, x1), y: Math.min(y0, y1), width: Math.abs(x1 - x0), height: Math.abs(y1 - y0) };
    };
    let drag = null;
    svg.addEventListener("pointerdown", (event) => {
      if (event.button === 0) drag = { start: pointOf(event), rect: add(svg, "rect", { class: "selection" }) };
    });
    addEventListener("pointermove", (event) => {
      if (drag) for (const [name, value] of Object.entries(boxTo(event))) drag.rect.setAttribute(name, value);
    });
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, (event) => {
        if (!drag) return;
        if (type === "pointerup") this.zoomTo(boxTo(event));
        drag.rect.remove();
        drag = null;
      });
    }
    svg.addEventListener("dblclick", () => this.show(this.whole));
  }

  // A drag that is flat in one direction keeps that direction's range.
  zoomTo({ x, y, width, height }) {
    const { area, window } = this;
    const narrowed = ([low, high], from, size, full) => {
      if (size < 8) return [low, high];
      const at = (pixels) => low + ((high - low) * pixels) / full;
      return [Math.floor(at(from)), Math.min(high, Math.ceil(at(from + size)))];
    };
    if (width < 8 && height < 8) return;
    this.show({
      steps: narrowed(window.steps, x - area.left, width, area.right - area.left),
      bytes: narrowed(window.bytes, area.bottom - y - height, height, area.bottom - area.top),
    });
  }
}

function describeCopy(copy) {
  return `${copy.op} ${copy.once ? "writes once" : "copies"} ${formatSize(copy.bytes)}: ${copy.explanation}`;
}
