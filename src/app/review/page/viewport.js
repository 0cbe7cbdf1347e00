// A canvas that pans and zooms by mouse, wheel, touch and the buttons beside it.

const TAP_PX = 8;

export class Viewport {
  centre = [0, 0];
  /** Screen pixels for each unit of the world. */
  scale = 1;
  /** Whether someone has panned or zoomed since it was last fitted. */
  isMoved = false;
  #pointers = new Map();
  #draggedPx = 0;
  #isDrawDue = false;

  constructor(holder, { scales, draw, tap, resize = () => {} }) {
    const canvas = holder.querySelector("canvas");
    this.canvas = canvas;
    this.scales = scales;
    this.draw = draw;
    const at = (event) => [event.offsetX, event.offsetY];
    new ResizeObserver(() => {
      resize();
      this.redraw();
    }).observe(canvas);
    for (const button of holder.querySelectorAll("[data-zoom]")) {
      button.onclick = () => this.zoom(Number(button.dataset.zoom));
    }
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(2 ** Math.max(-0.5, Math.min(0.5, -event.deltaY / 200)), at(event));
    };
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, at(event));
      this.#draggedPx = 0;
    };
    canvas.onpointermove = (event) => this.#move(event.pointerId, at(event));
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      if (this.#pointers.delete(event.pointerId) && this.#draggedPx < TAP_PX) tap?.(at(event));
    };
  }

  get size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  /** A function from the world to the screen, as things now stand. */
  get toScreen() {
    const [[width, height], [x, y], scale] = [this.size, this.centre, this.scale];
    return (point) => [(point[0] - x) * scale + width / 2, (point[1] - y) * scale + height / 2];
  }

  toWorld(point) {
    return point.map((length, axis) => this.centre[axis] + (length - this.size[axis] / 2) / this.scale);
  }

  show(centre, scale = this.scale) {
    this.centre = centre;
    this.scale = Math.max(this.scales[0], Math.min(this.scales[1], scale));
    this.redraw();
  }

  fit([left, top, right, bottom], mostScale = Infinity) {
    this.isMoved = false;
    const scale = 0.9 * Math.min(this.size[0] / (right - left), this.size[1] / (bottom - top));
    this.show([(left + right) / 2, (top + bottom) / 2], Math.min(scale, mostScale));
  }

  zoom(factor, about = this.size.map((length) => length / 2)) {
    this.isMoved = true;
    const before = this.toWorld(about);
    this.show(this.centre, this.scale * factor);
    const after = this.toWorld(about);
    this.show(this.centre.map((length, axis) => length + before[axis] - after[axis]));
  }

  redraw() {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    requestAnimationFrame(() => {
      this.#isDrawDue = false;
      [this.canvas.width, this.canvas.height] = this.size.map((length) => length * devicePixelRatio);
      const pen = this.canvas.getContext("2d");
      pen.scale(devicePixelRatio, devicePixelRatio);
      this.draw(pen);
    });
  }

  #move(pointer, to) {
    const from = this.#pointers.get(pointer);
    if (!from) return;
    this.#pointers.set(pointer, to);
    this.#draggedPx += distance(from, to);
    this.isMoved ||= this.#draggedPx >= TAP_PX;
    const other = [...this.#pointers.values()].find((place) => place !== to);
    if (other) this.zoom(distance(to, other) / Math.max(1, distance(from, other)), other);
    else this.show(this.centre.map((length, axis) => length - (to[axis] - from[axis]) / this.scale));
  }
}

export function distance(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}
