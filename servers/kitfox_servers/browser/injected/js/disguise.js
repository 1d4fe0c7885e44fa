// Replaces built-ins so that a page sees as little of it as can be. A proxy keeps a function's name and length.

/** The server calls this script through a built-in that no page needs, since a global could be listed. */
const DOOR = 'fontcolor';

/** Each proxy's original. Frames share one table, because a page can use a frame's `toString` on its own functions. */
const disguised = parentsDisguises() || new WeakMap();
const { get: originalOf, set: noteOriginal } = WeakMap.prototype;

function parentsDisguises() {
  try {
    return HOOKED && view.parent !== view && view.parent.String.prototype[DOOR](KEY).disguised;
  } catch {} // it has another origin
}

// Known by name, since Firefox gives this script the page's own address.
const OWN_FRAMES = /^.*\bcallOriginal\b[^]*?\bhookedCall\b.*\n?/gm;

function withoutOwnFrames(error) {
  try {
    const stack = error.stack.replace(OWN_FRAMES, '');
    if (stack !== error.stack) error.stack = stack;
  } catch {} // anything can be thrown
  return error;
}

function disguise(real, handler) {
  function hookedCall(_, self, args) {
    const callOriginal = () => apply(real, self, args);
    try {
      return handler(callOriginal, self, args);
    } catch (error) {
      throw withoutOwnFrames(error);
    }
  }
  const proxy = new Proxy(real, { apply: hookedCall });
  apply(noteOriginal, disguised, [proxy, apply(originalOf, disguised, [real]) || real]);
  return proxy;
}

function hook(owner, name, handler) {
  if (owner && typeof owner[name] === 'function') owner[name] = disguise(owner[name], handler);
}

function hookConstructor(name, made) {
  const real = view[name];
  if (!real) return;
  const construct = (_, args, target) => {
    const instance = Reflect.construct(real, args, target === view[name] ? real : target);
    made(instance, ...args);
    return instance;
  };
  view[name] = real.prototype.constructor = new Proxy(real, { construct });
  apply(noteOriginal, disguised, [view[name], real]);
}

function openDoor(entry) {
  entry.disguised = disguised;
  const real = String.prototype[DOOR];
  String.prototype[DOOR] = disguise(real, (call, _, args) => (args[0] === KEY ? entry : call()));
}

function hideTraces() {
  const { toString } = Function.prototype;
  hook(Function.prototype, 'toString', (call, self) => {
    const real = apply(originalOf, disguised, [self]);
    return real ? apply(toString, real, []) : call();
  });
  if (!navigator.webdriver) return; // Chromium has a switch for it, and Firefox has none
  const { get } = Object.getOwnPropertyDescriptor(Navigator.prototype, 'webdriver');
  Object.defineProperty(Navigator.prototype, 'webdriver', { get: disguise(get, call => (call(), false)) });
}
