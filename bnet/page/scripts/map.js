// The diagram: its edges, and panning and zooming.

const MARGIN = 24;
const LARGEST_SCALE = 2.5;
const LARGEST_FIT = 1.35;
const READABLE_SCALE = 0.62; // below this, a card shows only its name and its likeliest state
const DRAG_DISTANCE = 5;

class EdgeLine {
  constructor(edge) {
    this.edge = edge;
    const [start, ...curves] = edge.route;
    this.head = svgElement("path", { class: "head" });
    const line = svgElement("path", { class: "line", d: `M${start}C${curves.join(" ")}` });
    this.element = svgElement("g", {}, line, this.head);
    this.element.classList.toggle("informs", edge.child.kind === "decision");
  }

  /** An edge that is cut by an intervention ends in a bar. */
  show(findings) {
    const { child, route, isUndecided } = this.edge;
    const isCut = isSet(findings, child) && child.kind !== "decision";
    if (isCut === this.isCut) return;
    this.isCut = isCut;
    const [x, y] = route.at(-1);
    const [fromX, fromY] = route.findLast(([a, b]) => Math.hypot(x - a, y - b) > 3) ?? route[0];
    const degrees = (Math.atan2(y - fromY, x - fromX) * 180) / Math.PI;
    const arrow = isUndecided ? "" : "M-1 0L-9 3.4V-3.4Z";
    this.head.setAttribute("d", isCut ? "M-5 -6h1.5v12h-1.5Z" : arrow);
    this.head.setAttribute("transform", `translate(${x} ${y}) rotate(${degrees})`);
    this.element.classList.toggle("cut", isCut);
  }
}

class NetworkMap {
  constructor() {
    this.viewport = byId("viewport");
    this.world = byId("world");
    this.lines = EDGES.map((edge) => new EdgeLine(edge));
    byId("edges").append(...this.lines.map((line) => line.element));
    this.x = 0;
    this.y = 0;
    this.scale = 1;
    this.isFitted = true;
    this.wasDragged = false;
    this.#followPointers();
    this.viewport.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    new ResizeObserver(() => this.isFitted && this.fit()).observe(this.viewport);
  }

  get isShown() {
    return document.body.dataset.view === "map";
  }

  get isReadable() {
    return this.scale >= READABLE_SCALE;
  }

  show(findings) {
    for (const line of this.lines) line.show(findings);
  }

  /** Bring out the edges of one node, or of none. */
  highlight(node) {
    for (const { edge, element } of this.lines) {
      element.classList.toggle("near", edge.parent === node || edge.child === node);
    }
    this.world.classList.toggle("highlighting", Boolean(node));
  }

  /** The scale at which a box would just fit. */
  scaleFor({ width, height }) {
    const { clientWidth, clientHeight } = this.viewport;
    const scale = Math.min(
      (clientWidth - 2 * MARGIN) / width,
      (clientHeight - 2 * MARGIN) / height,
    );
    return clamp(scale, 0.02, LARGEST_FIT);
  }

  /** Show these nodes, or else everything. */
  fit(nodes = null, isSmooth = false) {
    const box = nodes ? boxAround(nodes) : { x: 0, y: 0, ...DATA.layout };
    const scale = this.scaleFor(box);
    const x = this.viewport.clientWidth / 2 - (box.x + box.width / 2) * scale;
    const y = this.viewport.clientHeight / 2 - (box.y + box.height / 2) * scale;
    this.#place(x, y, scale, isSmooth);
    this.isFitted = !nodes;
  }

  /** Pan, if the node's card is not wholly in sight. From afar, a card opens at its full size. */
  reveal({ box }) {
    const size = this.isReadable ? this.scale : 1;
    const overhang = (centre, length, room) =>
      Math.min(centre - (length * size) / 2 - MARGIN / 2, 0) ||
      Math.max(centre + (length * size) / 2 + MARGIN / 2 - room, 0);
    const { clientWidth, clientHeight } = this.viewport;
    const dx = overhang(this.x + (box.x + box.width / 2) * this.scale, box.width, clientWidth);
    const dy = overhang(this.y + (box.y + box.height / 2) * this.scale, box.height, clientHeight);
    if (dx || dy) this.#place(this.x - dx, this.y - dy, this.scale, true);
  }

  /** Zoom about a point of the viewport, by default its middle. */
  zoom(factor, x = this.viewport.clientWidth / 2, y = this.viewport.clientHeight / 2) {
    const smallest = Math.min(this.scaleFor(DATA.layout) * 0.8, this.scale);
    const scale = clamp(this.scale * factor, smallest, LARGEST_SCALE);
    const ratio = scale / this.scale;
    this.#place(x - (x - this.x) * ratio, y - (y - this.y) * ratio, scale, false);
  }

  #place(x, y, scale, isSmooth) {
    Object.assign(this, { x, y, scale, isFitted: false });
    this.world.classList.toggle("gliding", isSmooth);
    document.body.classList.toggle("far", !this.isReadable);
    this.world.style.setProperty("--lens", this.isReadable ? 1 : 1 / scale);
    this.world.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  }

  #pointOf(event) {
    const { left, top } = this.viewport.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  /** In a notebook the bare wheel belongs to the notebook, and over a long card to its states. */
  #onWheel(event) {
    const body = event.target.closest(".body");
    const scrollsOther = window !== window.top || body?.scrollHeight > body?.clientHeight;
    if (!this.isShown || (scrollsOther && !event.ctrlKey)) return;
    event.preventDefault();
    const { x, y } = this.#pointOf(event);
    const distance = clamp(event.deltaY * (event.ctrlKey ? 5 : 1), -120, 120);
    this.zoom(Math.exp(-distance / 500), x, y);
  }

  /** One pointer drags, and two pinch. Capturing a pointer keeps a drag from ending in a click. */
  #followPointers() {
    const pointers = new Map();
    this.viewport.addEventListener("pointerdown", (event) => {
      this.wasDragged = false;
      if (!this.isShown || event.button !== 0 || event.target.matches("input")) return;
      pointers.set(event.pointerId, this.#pointOf(event));
    });
    this.viewport.addEventListener("pointermove", (event) => {
      const from = pointers.get(event.pointerId);
      if (!from) return;
      const to = this.#pointOf(event);
      const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
      const isDragging = this.viewport.hasPointerCapture(event.pointerId);
      if (!isDragging && distance(from, to) < DRAG_DISTANCE) return;
      this.viewport.setPointerCapture(event.pointerId);
      this.wasDragged = true;
      const other = [...pointers.values()].find((point) => point !== from);
      if (other) {
        this.zoom(distance(to, other) / (distance(from, other) || 1), other.x, other.y);
      } else {
        this.#place(this.x + to.x - from.x, this.y + to.y - from.y, this.scale, false);
      }
      pointers.set(event.pointerId, to);
    });
    for (const type of ["pointerup", "pointercancel"]) {
      window.addEventListener(type, (event) => pointers.delete(event.pointerId));
    }
  }
}

function boxAround(nodes) {
  const boxes = nodes.map((node) => node.box);
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const right = Math.max(...boxes.map((box) => box.x + box.width));
  const bottom = Math.max(...boxes.map((box) => box.y + box.height));
  return { x, y, width: right - x, height: bottom - y };
}
