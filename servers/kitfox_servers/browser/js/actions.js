// The page's side of acting: find the element, check that it can be reached, and see that the input lands on it.

let aimed = null; // the control that the next real click must hit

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
    if (el === control.el || el === control.box.el || (el.localName === 'label' && el.control === control.el)) return true;
    if (known.has(el) && page.live.has(known.get(el).id)) return false;
  }
  return !!hit && !!shadowOf(hit) && within(control.el, hit) && !control.el.firstElementChild; // slotted text
}

function freePoint(control) {
  const boxes = [control.el, control.box.el, ...control.el.children].slice(0, 6);
  let blocker = null;
  for (const rect of boxes.flatMap(el => [...el.getClientRects()].slice(0, 4))) {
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
  return HOOKED && !listeners.some(node => pressListened.has(node) || node.onmousedown || node.onpointerdown);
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
    watch[right() ? 'landed' : 'missed'] = true;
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

/** Start watching for the effect of an action. */
function begin() {
  startObserving();
  listen(window, 'pointerdown mousedown pointerup mouseup click', guardClick);
  noteMutations(observer.takeRecords());
  beginWatch(false);
  aimed = null;
}

/** Run `act` on the control with this id, if it is still on the page, the same thing, and enabled. */
const onControl = act => args => {
  noteMutations(observer.takeRecords());
  if (args.document !== DOCUMENT_ID) return { problem: 'stale' };
  if (dirty || !page) walk();
  const control = page.live.get(args.id);
  if (!control || !control.el.isConnected) return { problem: 'stale' };
  if (isDisabled(control.el)) return { problem: 'disabled' };
  return act(control, args);
};

function reach(control) {
  let point = freePoint(control);
  for (const block of ['center', 'end', 'start']) {
    if (point.x !== undefined) break;
    control.box.el.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' });
    point = freePoint(control);
  }
  return point.x === undefined ? covered(point.blocker, control.el) : point;
}

const aim = onControl(control => {
  const point = reach(control);
  if (point.problem) return point;
  begin();
  aimed = control;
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
    if (point.y < 0 || point.y >= innerHeight) scrollBy({ top: point.y - innerHeight / 2, behavior: 'instant' });
    point = place();
  }
  const hit = elementAt(point.x, point.y);
  return hit === el ? point : covered(hit, el);
}

function announce(el) {
  el.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  el.dispatchEvent(new Event('change', { bubbles: true }));
}

/** Like `aim`, for input that needs no free point: only a layer over the page stands in its way. */
function approach(control) {
  const point = reach(control);
  if (point.problem === 'covered' && (point.wide || document.querySelector('dialog:modal'))) return point;
  if (control.el.closest('[inert]')) return { problem: 'disabled' };
  begin();
  actedOn = control.el;
  if (control.el === document.body) window.focus();
  control.el.focus({ preventScroll: true });
  return null;
}

/** Ready a field for the keyboard. Dates, colours and sliders take their value here, since keys differ by locale. */
const focusField = onControl((control, { text }) => {
  const { el } = control;
  if (isReadonly(el)) return { problem: 'readonly' };
  const picked = el.localName === 'input' && PICKED_TYPES.has(el.type);
  if (el.localName === 'input' && (picked || el.type === 'number')) {
    const trial = el.cloneNode();
    trial.value = text;
    if (text && (!trial.value || (el.type === 'color' && trial.value !== text.toLowerCase()))) return { problem: 'format' };
  }
  const refusal = approach(control);
  if (refusal) return refusal;
  if (picked) {
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value').set.call(el, text);
    announce(el);
    return { done: true };
  }
  if (!within(el.getRootNode().activeElement, el)) return { problem: 'unfocused' };
  if (el.select) el.select();
  return { filled: !!valueOf(el), rich: !el.select };
});

/** Compare inside the page, so that a password never leaves it. */
function holds({ text }) {
  const value = valueOf(actedOn), same = tidy(value) === tidy(text) || !actedOn.isConnected;
  return { same, length: value.length, value: isPassword(actedOn) ? null : value };
}

let editsSeen = 0;

/** Whether the page has changed since the last call. With `wait`, an editor that draws late gets a moment. */
function edited({ wait }) {
  const deadline = now() + (wait ? 300 : 0);
  return new Promise(resolve => {
    const check = () => {
      noteMutations(observer.takeRecords());
      if (mutations === editsSeen && now() < deadline) return later(check, 4);
      resolve({ edited: mutations !== editsSeen });
      editsSeen = mutations;
    };
    check();
  });
}

/** Announce input to the focused element. Returns false if an editor took it over. */
function offerInput(inputType, data) {
  return (activeElement() || actedOn).dispatchEvent(new InputEvent('beforeinput', { inputType, data, bubbles: true, cancelable: true, composed: true }));
}

/** Ask an editor for a new paragraph without the Enter key, which might send the text. */
function breakLine() {
  offerInput('insertParagraph', null);
}

function insertText({ text }) {
  if (offerInput('insertText', text)) document.execCommand('insertText', false, text);
}

function activeElement() {
  let el = document.activeElement;
  while (el && shadowOf(el) && shadowOf(el).activeElement) el = shadowOf(el).activeElement;
  return el;
}

/** Not by the keyboard, which any frame can take the focus of. Fields that hold a secret show as passwords do. */
const typeSecret = onControl(({ el }, { text, origin }) => {
  if (window.origin !== origin) return { problem: 'stale' };
  if (activeElement() !== el) return { problem: 'unfocused' };
  if (!el.select) getSelection().selectAllChildren(el);
  for (const piece of el.maxLength === 1 ? text : [text]) { // a row of boxes moves the focus on by itself
    passwords.add(activeElement());
    insertText({ text: piece });
  }
  return { whole: el.maxLength === 1 || !el.isConnected || tidy(valueOf(el)) === tidy(text) };
});

const ready = onControl(({ el }) => void (actedOn = el));

const choices = onControl(({ el }) => ({
  options: [...el.options].map(option => {
    const group = option.parentElement.localName === 'optgroup' ? tidy(option.parentElement.label) : '';
    return { label: optionLabel(option), value: option.value, group, disabled: option.matches(':disabled') };
  }),
}));

const choose = onControl((control, { index }) => {
  const refusal = approach(control);
  if (refusal) return refusal;
  const option = control.el.options[index];
  option.selected = true;
  announce(control.el);
  return { stuck: option.selected || !option.isConnected };
});

/** Move the pane that a person would scroll: one in a dialog, else the largest in sight, else the page. */
function scrollPane({ direction }) {
  if (dirty || !page) walk();
  const sign = direction === 'up' || direction === 'top' ? -1 : 1, root = document.scrollingElement;
  const room = el => (sign < 0 ? el.scrollTop : el.scrollHeight - el.clientHeight - el.scrollTop);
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
  if (!pane) return { moved: false };
  const step = direction === 'top' || direction === 'bottom' ? pane.scrollHeight : 0.9 * Math.min(pane.clientHeight, innerHeight);
  const before = pane.scrollTop;
  pane.scrollBy({ top: sign * step, behavior: 'instant' });
  watch.last = now() + 40; // scroll handlers and observers run with the next frames
  return { moved: pane.scrollTop !== before };
}

function focused() {
  const el = activeElement();
  const frame = el && serials.has(el) && page && page.frames.has(serials.get(el)) ? serials.get(el) : 0;
  return { frame, document: DOCUMENT_ID, id: el && known.has(el) ? known.get(el).id : 0 };
}
