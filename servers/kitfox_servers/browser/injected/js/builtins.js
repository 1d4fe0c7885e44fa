// Notices when a page has removed or replaced a built-in that this script relies on. The server then turns to an
// isolated world, which the page cannot reach.

const { getOwnPropertyDescriptor: descriptorOf } = Object;

// Frameworks and polyfills wrap these without changing what they do, or this script keeps or hooks them itself.
const OFTEN_WRAPPED = /^(on[a-z]+|then|finally|toString|call|bind|focus|addEventListener|dispatchEvent|attachShadow|scroll(By|IntoView)|toJSON|prototype|length|name)$/;

const originals = []; // owner, name and original, in a flat list that needs no built-in to read
let broken = false;

const heldAt = (owner, name) => {
  const found = descriptorOf(owner, name);
  return found && (found.get || found.value);
};

function rememberBuiltins() {
  const used = setOf(USED_NAMES), keep = (owner, name) => originals.push(owner, name, heldAt(owner, name));
  const prototypes = [Array, String, RegExp, Map, Set, WeakMap, WeakSet, Node, Element, HTMLElement, Document, CharacterData, NodeList, Event, CSSStyleDeclaration];
  for (const owner of [Object, Math, ...prototypes.map(kind => kind.prototype)]) {
    for (const name of Object.getOwnPropertyNames(owner)) if (used.has(name) && !OFTEN_WRAPPED.test(name)) keep(owner, name);
  }
  keep(Array.prototype, Symbol.iterator);
  for (const name of ['innerWidth', 'innerHeight', 'scrollX', 'scrollY']) keep(view, name);
}

function builtinsAreBroken() {
  for (let at = 0; at < originals.length && !broken; at += 3) broken = heldAt(originals[at], originals[at + 1]) !== originals[at + 2];
  return broken;
}
