// The page's side of acting: find the element, check that it can be reached, and see that the input lands on it.

let aimed = null; // the control that the next real click must hit
let isLeft = false; // the page has been given back to the user

function elementAt(x, y) {
  let el = document.elementFromPoint(x, y);
  for (let root; el && (root = shadowOf(el)); ) {
    const inner = root.elementFromPoint(x, y);
    if (!inner || inner === el) break;
    el = inner;
  }
  return el;
}

/** Whether a click on `hit` goes to the control, and not to another one inside it. */
function reaches(hit, control) {
  for (let el = hit; el; el = parentOf(el)) {
    if (el === control.el || el === control.box.el || el === control.editor || (el.localName === 'label' && el.control === control.el)) return true;
    if (known.has(el) && page.live.has(known.get(el).id)) return false;
  }
  return !!hit && !!shadowOf(hit) && within(control.el, hit) && !control.el.firstElementChild; // slotted text
}

/** The bounds of an area of an image map. */
function areaRect({ el, box }) {
  const image = box.el.getBoundingClientRect(), numbers = el.coords.split(/[\s,]+/).map(Number);
  if (numbers.length < 3) return image;
  const [x, y, radius] = numbers, points = numbers.length === 3 ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const xs = points.filter((_, at) => at % 2 === 0), ys = points.filter((_, at) => at % 2);
  return { left: image.left + Math.min(...xs), right: image.left + Math.max(...xs), top: image.top + Math.min(...ys), bottom: image.top + Math.max(...ys) };
}

function freePoint(control) {
  const boxes = control.editor ? [control.editor] : [control.el, control.box.el, ...control.el.children].slice(0, 6);
  let blocker = null;
  for (const rect of control.el.localName === 'area' ? [areaRect(control)] : boxes.flatMap(el => [...el.getClientRects()].slice(0, 4))) {
    const left = Math.max(rect.left, 0), right = Math.min(rect.right, innerWidth);
    const top = Math.max(rect.top, 0), bottom = Math.min(rect.bottom, innerHeight);
    if (right - left < 2 || bottom - top < 2) continue;
    for (const [across, down] of [[0.5, 0.5], [0.1, 0.5], [0.9, 0.5], [0.5, 0.15], [0.5, 0.85], [0.03, 0.1], [0.97, 0.9]]) {
      const x = Math.round(left + (right - left) * across), y = Math.round(top + (bottom - top) * down), hit = elementAt(x, y);
      if (reaches(hit, control)) return { x, y };
      blocker = blocker || hit;
    }
  }
  return { blocker };
}

/** Say what lies over an element: the outermost layer around `hit` that does not hold the element too. */
function covered(hit, el) {
  let layer = null;
  for (let up = hit; up && !within(el, up); up = parentOf(up)) {
    if (/fixed|absolute|sticky/.test(styleOf(up).position)) layer = up;
  }
  if (!layer && el.closest('[inert]')) return { problem: 'disabled' };
  const inside = layer ? [...page.live.values()].filter(control => within(control.el, layer)) : [];
  const wide = !!layer && (styleOf(layer).position === 'fixed' || layer.offsetWidth > 0.8 * innerWidth);
  return { problem: hit ? 'covered' : 'unreachable', buttons: inside.map(control => control.id), wide, moving: animating() };
}

/** Whether a press alone is sure to leave the control's work undone. */
function actsOnRelease({ el, submits }) {
  if (submits || el.matches('a[href], summary, input[type=checkbox], input[type=radio]')) return true;
  const listeners = []; // not the window, where Playwright listens in Firefox
  for (let up = el; up; up = parentOf(up)) listeners.push(up, up.getRootNode());
  const onPress = node => pressListened.has(node) || node.onmousedown || node.onpointerdown || (node.matches && node.matches('[onmousedown], [onpointerdown]'));
  return (HOOKED || el.hasAttribute('onclick')) && !listeners.some(onPress);
}

/** Whether the control has been pushed elsewhere since the press. One that a script has hidden may have acted. */
function slipped(control) {
  const rect = control.box.el.getBoundingClientRect(), moved = ['left', 'top', 'width'].some(side => rect[side] !== watch.pressedAt[side]);
  return moved && (rect.width > 0 || !watch.last) && actsOnRelease(control);
}

function guardClick(event) {
  if (!aimed || !event.isTrusted || !watch) return;
  const right = () => aimed.el.isConnected && reaches(elementAt(event.clientX, event.clientY), aimed);
  if (!watch.landed && !watch.missed) {
    // Just after a scroll, the press may go to the page around a frame. The release alone makes no click.
    const isUnpressed = event.type === 'pointerup' && view !== view.top;
    watch[right() && !isUnpressed ? 'landed' : 'missed'] = true;
    watch.pressedAt = aimed.box.el.getBoundingClientRect();
  } else if (event.type === 'pointerup' && !watch.missed) {
    watch.missed = slipped(aimed) && !right();
  }
  if (watch.missed) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  if (event.type === 'click') aimed = null;
}

function noteClick(event) {
  if (event.isTrusted && watch) watch.single = event.type === 'click' ? { clientX: event.clientX, clientY: event.clientY } : null;
}

/** Stock Firefox counts clicks only within one WebDriver command, and Playwright sends one for each press. */
function finishDoubleClick() {
  const at = watch && !watch.missed && watch.single, target = at && elementAt(at.clientX, at.clientY);
  if (target) target.dispatchEvent(new MouseEvent('dblclick', { ...at, detail: 2, bubbles: true, cancelable: true, composed: true }));
}

/** Start watching for the effect of an action. The pointer, left to go `anywhere`, may restyle any part of the page. */
function begin({ anywhere } = {}) {
  dirty ||= !!anywhere;
  isLeft = false;
  startObserving();
  listen(view, 'pointerdown mousedown pointerup mouseup click', guardClick);
  listen(view, 'click dblclick', noteClick);
  noteMutations(observer.takeRecords());
  beginWatch(false);
  if (document.readyState !== 'loading') watch.storage = storageText();
  aimed = null;
}

/** Run `act` on the control with this id, if it is still on the page, the same thing, and enabled. */
const onControl = act => args => {
  noteMutations(observer.takeRecords());
  if (args.document !== DOCUMENT_ID) return { problem: 'stale' };
  refresh();
  const control = page.live.get(args.id);
  if (!control || !control.el.isConnected) return { problem: 'stale' };
  if (isDisabled(control.el)) return { problem: 'disabled' };
  return act(control, args);
};

/** Scroll so that an element stands at a share of its pane's height or width. */
function scrollToShare(el, across, share) {
  const [start, size, room, side] = across ? ['left', 'clientWidth', 'scrollWidth', 'overflowX'] : ['top', 'clientHeight', 'scrollHeight', 'overflowY'];
  let pane = parentOf(el);
  while (pane && !(pane[room] > pane[size] && pane !== document.documentElement && /auto|scroll/.test(styleOf(pane)[side]))) pane = parentOf(pane);
  const edge = pane ? pane.getBoundingClientRect()[start] : 0, length = pane ? pane[size] : across ? innerWidth : innerHeight;
  (pane || view).scrollBy({ [start]: el.getBoundingClientRect()[start] - edge - share * length, behavior: 'instant' });
}

/** A free point on the control. Sticky bars and columns may cover most of a pane, so several positions are tried. */
function reach(control) {
  const el = control.editor || control.box.el;
  const moves = [
    ...['center', 'end', 'start'].map(block => () => el.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' })),
    ...[0.7, 0.3, 0.8, 0.6, 0.15].map(share => () => scrollToShare(el, false, share)),
    () => el.scrollIntoView({ block: 'center', inline: 'end', behavior: 'instant' }),
    ...[0.7, 0.5, 0.3].map(share => () => scrollToShare(el, true, share)),
  ];
  let point = freePoint(control);
  for (const move of moves) {
    if (point.x !== undefined) break;
    move();
    point = freePoint(control);
  }
  return point.x === undefined ? covered(point.blocker, control.el) : point;
}

/** For a control that shows on hover and is still hidden, the point to rest the pointer on first. */
function hoverPoint(control) {
  const shows = el => el.getClientRects().length && styleOf(el).visibility === 'visible' && styleOf(el).pointerEvents !== 'none';
  if (!control.latent || shows(control.box.el)) return null;
  let host = parentOf(control.box.el);
  while (host && !(shows(host) && host.getBoundingClientRect().width > 2 && host.getBoundingClientRect().height > 2)) host = parentOf(host);
  if (!host) return null;
  host.scrollIntoView({ block: 'nearest', behavior: 'instant' });
  const rect = host.getBoundingClientRect();
  return { x: rect.left + rect.width / 2, y: rect.top + Math.min(rect.height / 2, 20), hover: true };
}

const aim = onControl(control => {
  const point = hoverPoint(control) || reach(control);
  if (point.problem || point.hover) return point;
  begin();
  aimed = control;
  touched.add(parentOf(control.box.el) || control.el); // the pointer and the focus restyle it, which is no mutation
  actedOn = control.el;
  const { el } = control, target = attr(el, 'target') || (el.form && control.submits ? attr(el.form, 'target') : '');
  return { ...point, opens: target === '_blank' };
});

/** Carry a point in a frame out to this document. */
function throughFrame({ frame, x, y }) {
  const el = page.frames.get(frame);
  if (!el || !el.isConnected) return { problem: 'stale' };
  const place = () => {
    const rect = el.getBoundingClientRect(), style = styleOf(el), scale = rect.width / el.offsetWidth;
    const inset = (border, padding, at) => (border + parseFloat(padding) + at) * scale;
    return { x: rect.left + inset(el.clientLeft, style.paddingLeft, x), y: rect.top + inset(el.clientTop, style.paddingTop, y) };
  };
  let point = place();
  if (elementAt(point.x, point.y) !== el) {
    el.scrollIntoView({ block: 'center', behavior: 'instant' });
    point = place();
    if (point.y < 0 || point.y >= innerHeight) view.scrollBy({ top: point.y - innerHeight / 2, behavior: 'instant' });
    point = place();
  }
  const hit = elementAt(point.x, point.y);
  return hit === el ? point : covered(hit, el);
}

/** Move the pane that a person would scroll: one in a dialog, else the largest in sight, else the page. */
function scrollPane({ direction }) {
  refresh();
  const sign = /up|top|left/.test(direction) ? -1 : 1, root = document.scrollingElement, across = /left|right/.test(direction);
  const [at, whole, shown] = across ? ['scrollLeft', 'scrollWidth', 'clientWidth'] : ['scrollTop', 'scrollHeight', 'clientHeight'];
  const room = el => (sign < 0 ? el[at] : el[whole] - el[shown] - el[at]);
  const weight = ({ el, region }) => {
    const rect = el.getBoundingClientRect();
    const height = Math.min(rect.bottom, innerHeight) - Math.max(rect.top, 0);
    return region === 'navigation' || (el.localName === 'textarea' && region !== 'dialog') ? 0 : Math.max(height, 0) * rect.width * (region === 'dialog' ? 100 : 1);
  };
  const panes = page.panes.filter(box => box.el !== root && box.el !== document.documentElement && room(box.el) > 1);
  panes.sort((a, b) => weight(b) - weight(a));
  const pageMoves = root && room(root) > 1;
  const pane = panes.length && (weight(panes[0]) > 0 || (!pageMoves && panes[0].region !== 'navigation')) ? panes[0].el : pageMoves ? root : null;
  begin();
  dirty = true;
  if (!pane) return { moved: false };
  const step = direction === 'top' || direction === 'bottom' ? pane.scrollHeight : 0.9 * Math.min(pane[shown], across ? innerWidth : innerHeight);
  const before = pane[at];
  pane.scrollBy({ [across ? 'left' : 'top']: sign * step, behavior: 'instant' });
  watch.last = now() + 40; // scroll handlers and observers run with the next frames
  return { moved: pane[at] !== before };
}

function focused() {
  const el = activeElement();
  const frame = el && serials.has(el) && page && page.frames.has(serials.get(el)) ? serials.get(el) : 0;
  return { frame, document: DOCUMENT_ID, id: el && known.has(el) ? known.get(el).id : 0 };
}
