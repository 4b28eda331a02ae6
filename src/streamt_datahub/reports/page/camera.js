// Pans and zooms the graph, by mouse, wheel, touch and keyboard.

// Below this scale the text is too small to read, so only the user zooms out further.
const READABLE = 0.62;
const SMALLEST = 0.05;
const LARGEST = 2;
const MARGIN = { side: 20, top: 44, bottom: 64 };

export function cameraFor(stage, world) {
  const view = { x: 0, y: 0, scale: 1 };

  function apply(isSmooth) {
    world.classList.toggle("smooth", isSmooth);
    world.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
    // Lets a project's name stay in view.
    world.style.setProperty("--view-left", `${-view.x / view.scale}px`);
  }

  function pan(dx, dy, isSmooth = false) {
    view.x += dx;
    view.y += dy;
    apply(isSmooth);
  }

  /** Keeps one point of the stage in place, by default its middle. */
  function zoom(factor, point) {
    const { x, y } = point ?? { x: stage.clientWidth / 2, y: stage.clientHeight / 2 };
    const scale = Math.min(LARGEST, Math.max(SMALLEST, view.scale * factor));
    const growth = scale / view.scale - 1;
    view.scale = scale;
    pan((view.x - x) * growth, (view.y - y) * growth, !point);
  }

  const room = () => ({
    width: Math.max(1, stage.clientWidth - 2 * MARGIN.side),
    height: Math.max(1, stage.clientHeight - MARGIN.top - MARGIN.bottom),
  });

  const scaleFor = (box) => Math.min(1.1, room().width / box.width, room().height / box.height);
  const canRead = (box) => scaleFor(box) >= READABLE;

  /** Fits a box to the stage. With `core`, stays readable and shows as much around that as fits. */
  function fit(box, core, isSmooth = true) {
    const { width, height } = room();
    view.scale = core && !canRead(box) ? (READABLE + 1) / 2 : scaleFor(box);
    const start = (axis, size, space) => {
      const span = space / view.scale;
      if (box[size] <= span || !core) return box[axis] + (box[size] - span) / 2;
      const wanted = core[axis] + Math.min(0, core[size] - span) / 2;
      return Math.max(box[axis], Math.min(wanted, box[axis] + box[size] - span));
    };
    view.x = MARGIN.side - start("x", "width", width) * view.scale;
    view.y = MARGIN.top - start("y", "height", height) * view.scale;
    apply(isSmooth);
  }

  /** How far the view must move to show a box, or its top left corner if it is too large. */
  function distanceTo(box) {
    const { width, height } = room();
    const along = (axis, size, margin, space) => {
      const from = view[axis] + box[axis] * view.scale - margin;
      return Math.max(-from, Math.min(0, space - from - box[size] * view.scale));
    };
    return [along("x", "width", MARGIN.side, width), along("y", "height", MARGIN.top, height)];
  }

  listen(stage, pan, zoom);
  return {
    pan,
    zoom,
    fit,
    canRead,
    view: () => ({ ...view }),
    restore(saved) {
      Object.assign(view, saved);
      apply(false);
    },
    shows: (box) => {
      const { width, height } = room();
      const fits = box.width * view.scale <= width + 1 && box.height * view.scale <= height + 1;
      return fits && distanceTo(box).every((distance) => Math.abs(distance) < 1);
    },
    reveal: (box) => pan(...distanceTo(box), true),
    /** Follows a card that a new layout has moved, so that it stays where it is on the screen. */
    follow(old, moved) {
      pan((old.x - moved.x) * view.scale, (old.y - moved.y) * view.scale);
      // Reading the layout makes the browser apply this before a smooth move starts from it.
      world.getBoundingClientRect();
    },
  };
}

function listen(stage, pan, zoom) {
  const pointers = new Map();
  let travelled = 0;
  const pointOf = (event) => {
    const { left, top } = stage.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };
  const apart = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);

  stage.addEventListener("pointerdown", (event) => {
    travelled = 0;
    if (event.button === 0) pointers.set(event.pointerId, pointOf(event));
  });
  addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const point = pointOf(event);
    const other = [...pointers.values()].find((each) => each !== last);
    pointers.set(event.pointerId, point);
    travelled += apart(point, last);
    if (other) zoom(apart(point, other) / (apart(last, other) || 1), other);
    else pan(point.x - last.x, point.y - last.y);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, (event) => pointers.delete(event.pointerId));
  }
  // The end of a drag is no click. A click from the keyboard has no detail.
  const dropAfterDrag = (event) => travelled > 6 && event.detail > 0 && event.stopPropagation();
  stage.addEventListener("click", dropAfterDrag, { capture: true });

  const onWheel = (event) => {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 20;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    // A pinch on a touchpad arrives as a wheel with Ctrl.
    if (event.ctrlKey || event.metaKey) {
      zoom(Math.exp(-Math.max(-25, Math.min(25, dy)) / 100), pointOf(event));
    } else pan(-dx, -dy);
  };
  stage.addEventListener("wheel", onWheel, { passive: false });
}
