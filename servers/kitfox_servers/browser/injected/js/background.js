// In the user's own Firefox a tab stays behind theirs, where timers tick once a second and nothing gets the focus.

const BOX_PAUSE = 3100;
const CARET_KEYS = { ArrowLeft: 'left character', ArrowRight: 'right character', ArrowUp: 'backward line', ArrowDown: 'forward line', Home: 'backward lineboundary', End: 'forward lineboundary' };
let isBehind, hasFocus; // the truth, which the page is not told

/** Run timers when they are due, for as long as this script waits on one of its own. Messages are not slowed down. */
function keepTime() {
  const waiting = new Map(), channel = new view.MessageChannel();
  const post = channel.port2.postMessage.bind(channel.port2);
  let awaited = 0;
  channel.port1.onmessage = () => {
    const time = now();
    let next = null;
    for (const timer of waiting.values()) if (timer.due <= time && !(next && next.due <= timer.due)) next = timer;
    isPumping = awaited > 0;
    if (isPumping) post(0);
    if (next && isBehind()) next.fire();
  };
  let isPumping = false;

  for (const [start, stop] of [['setTimeout', 'clearTimeout'], ['setInterval', 'clearInterval'], ['requestAnimationFrame', 'cancelAnimationFrame']]) {
    const isFrame = start === 'requestAnimationFrame', cancel = view[stop].bind(view);
    const keyOf = id => (isFrame ? -id : id);
    hook(view, start, (call, _, args) => {
      const [callback, given, ...rest] = args, delay = isFrame ? 16 : Math.max(+given || 0, start === 'setInterval' ? 4 : 0);
      if (typeof callback !== 'function') return call();
      const timer = { due: now() + delay };
      timer.fire = () => {
        timer.due = now() + delay;
        if (start !== 'setInterval') cancel(id), waiting.delete(keyOf(id));
        apply(callback, view, isFrame ? [now()] : rest);
      };
      args[0] = function (...own) {
        if (start !== 'setInterval') waiting.delete(keyOf(id));
        else if (isBehind() && now() < timer.due) return; // it has had this tick
        timer.due = now() + delay;
        return apply(callback, this, own);
      };
      const id = call();
      waiting.set(keyOf(id), timer);
      return id;
    });
    hook(view, stop, (call, _, [id]) => (waiting.delete(keyOf(id)), call()));
  }

  const timeout = view.setTimeout.bind(view), plain = later;
  later = (callback, delay, ...rest) => {
    if (!isBehind()) return plain(callback, delay, ...rest);
    awaited++;
    if (!isPumping) (isPumping = true), post(0);
    timeout(() => (awaited--, callback(...rest)), delay);
  };
}

/** Send the events that Firefox leaves out when the focus moves in a document that does not have it. */
function sendFocusEvents() {
  const focused = () => (activeElement() === document.body ? null : activeElement());
  let last = focused();
  const send = (el, types, relatedTarget) =>
    types.forEach((type, at) => el.dispatchEvent(new view.FocusEvent(type, { bubbles: at > 0, composed: true, relatedTarget })));
  const check = () => {
    const from = last, to = focused();
    if (from === to) return;
    last = to;
    if (hasFocus() || isLeft) return;
    const selection = view.getSelection();
    if (to && to.isContentEditable && !within(selection.anchorNode, to)) selection.collapse(to, 0);
    if (from && from.isConnected) send(from, ['blur', 'focusout'], to); // a field then sends its own `change`
    if (to && to === last) send(to, ['focus', 'focusin'], from);
  };
  for (const method of ['focus', 'blur']) hook(view.HTMLElement.prototype, method, call => (call(), check()));
  listen(view, 'pointerup click keydown keyup', check);
  listen(view, 'focusin', () => (last = focused())); // it came after all
}

/** Firefox moves no caret in an editor that lacks the focus. */
function moveCaret() {
  let pressed = null;
  const place = selection => [selection.focusNode, selection.focusOffset];
  listen(view, 'keydown', event => (pressed = { event, from: place(view.getSelection()) }));
  listen(view, 'keyup', ({ key, shiftKey, isTrusted }) => {
    const selection = view.getSelection(), el = activeElement();
    if (!isTrusted || !CARET_KEYS[key] || hasFocus() || !pressed || pressed.event.defaultPrevented || !(el && el.isContentEditable)) return;
    if (place(selection).every((part, at) => part === pressed.from[at])) selection.modify(shiftKey ? 'extend' : 'move', ...CARET_KEYS[key].split(' '));
  });
}

/** A box that comes within three seconds of the last, also on the page before, is of a kind that BiDi cannot answer. */
function spaceBoxes() {
  let closed = 0;
  for (const box of ['alert', 'confirm', 'prompt']) {
    hook(view, box, call => {
      while (!isLeft && now() - closed < BOX_PAUSE && (isBehind() || !hasFocus()));
      try {
        return call();
      } finally {
        closed = now();
      }
    });
  }
}

let picker = null; // while an upload is under way: { input }

/** In a tab that is in front, the system's file picker would open and stay. */
function holdPickers() {
  const takes = el => !!picker && el.localName === 'input' && el.type === 'file' && !!(picker.input = el);
  listen(view, 'click', event => takes(event.composedPath()[0]) && event.preventDefault());
  const taking = (call, el) => (takes(el) ? undefined : call());
  hook(view.HTMLElement.prototype, 'click', taking);
  hook(HTMLInputElement.prototype, 'showPicker', taking);
}

/** Start or stop catching the field that asks for a file. It then counts as acted on. */
function catchPicker({ on }) {
  const input = picker && picker.input;
  picker = on ? {} : null;
  if (input) actedOn = input;
  return { caught: !!input };
}

function actAsIfInFront() {
  isBehind = Object.getOwnPropertyDescriptor(view.Document.prototype, 'hidden').get.bind(document);
  hasFocus = view.Document.prototype.hasFocus.bind(document);
  moveCaret();
  spaceBoxes();
  holdPickers();
  keepTime();
  sendFocusEvents();
  if (!PRELOADED) return;
  hook(view.Document.prototype, 'hasFocus', call => !isLeft || call());
  for (const [name, value] of [['hidden', false], ['visibilityState', 'visible']]) {
    const { get } = Object.getOwnPropertyDescriptor(view.Document.prototype, name);
    Object.defineProperty(view.Document.prototype, name, { get: disguise(get, call => (isLeft || (view.event && view.event.type === 'visibilitychange') ? call() : value)) });
  }
}
