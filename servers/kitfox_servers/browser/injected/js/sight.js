// What a sighted person can see.

const SEEN = 0;
const CLIPPED = 1; // off the screen or cut to nothing, as text for screen readers is
const FADED = 2; // fully transparent

let viewport = null; // read once a walk: each read of the window's size or scroll position checks the layout

/** An element during a walk. Most are words in a line, whose rectangle is slow to get and never needed. */
class Box {
  constructor(el, parent, style, display) {
    this.el = el;
    this.parent = parent;
    this.style = style;
    this.display = display;
    this.position = style.position;
    this.inLine = display === 'inline' && this.position === 'static';
    this.depth = this.sight = this.from = this.first = this.lineFrom = this.lineTo = 0;
    this.to = this.last = -1; // until the walk has left it
    this.region = this.kind = this.group = '';
    this.pointer = this.pre = this.pinned = this.muted = this.inControl = this.handles = this.delegates = this.latent = this.struck = this.whole = this.unfolded = this.isEditor = false;
    this.bounds = this.indented = this.row = this.cellsOf = this.ink = this.background = this.host = this.dialog = this.edges = this.roves = this.ordinal = this.lastOrdinal = undefined;
  }

  get rect() {
    return this.bounds || (this.bounds = this.el.getBoundingClientRect());
  }
}

function offScreen({ el, rect, position }) {
  if (position === 'fixed') return rect.right <= 0 || rect.bottom <= 0 || rect.left >= viewport.width || rect.top >= viewport.height;
  if (position === 'absolute' && rect.left + viewport.x > viewport.width + 4000) return true;
  if (rect.right + viewport.x > 0 && rect.bottom + viewport.y > 0) return false;
  let { right, bottom } = rect;
  for (let up = parentOf(el); up; up = parentOf(up)) {
    right += styleOf(up).direction === 'rtl' ? up.scrollWidth - up.clientWidth : up.scrollLeft;
    bottom += up.scrollTop;
  }
  return right <= 0 || bottom <= 0;
}

function clipped(box) {
  if (box.inLine) return false;
  const { el, style, rect, position } = box;
  if (el === document.body || el === document.documentElement || box.display === 'contents') return false;
  if (rect.width <= 2 || rect.height <= 2) {
    if (style.overflow !== 'visible' || (style.transform !== 'none' && ((!rect.width && el.offsetWidth) || (!rect.height && el.offsetHeight)))) return true;
    if (!rect.width || !rect.height) return position !== 'static' && rect.right + viewport.x < -500;
  }
  if (position === 'absolute' || position === 'fixed') {
    if (/^rect\(([01]px,? ?){4}\)$/.test(style.clip)) return true;
  }
  if (box.display !== 'inline' && /^(inset\((50|100)%|circle\(0(px|%)?[ )]|polygon\((0(px|%)?,? ?)+\))/.test(style.clipPath)) return true;
  return offScreen(box);
}

/** Content that fades in, now or when it is scrolled to, counts as seen. */
function faded(box) {
  if (box.style.opacity === '1' && (box.inLine || box.style.filter === 'none')) return false;
  const { el, style } = box;
  if (style.opacity > 0.05 && (style.display === 'inline' || !style.filter.includes('opacity(0)'))) return false;
  if (el.getAnimations().some(animation => animation.playState === 'running')) return false;
  return !(isBelowFold(box) && (parseFloat(style.transitionDuration) > 0 || watchedForScroll.has(el)));
}

const isBelowFold = ({ position, rect }) => (position === 'static' || position === 'relative') && rect.top >= viewport.height;

function sightOf(box) {
  const inherited = box.parent ? box.parent.sight : SEEN;
  if (inherited === FADED || faded(box)) return FADED;
  return (inherited === CLIPPED && box.position !== 'fixed') || clipped(box) ? CLIPPED : SEEN;
}

const colours = new Map();
function colour(text) {
  if (!colours.has(text)) {
    const parts = text.startsWith('rgb') ? text.match(/[\d.]+/g).map(Number) : null;
    colours.set(text, parts && { r: parts[0], g: parts[1], b: parts[2], alpha: parts.length > 3 ? parts[3] : 1 });
  }
  return colours.get(text);
}

/** The colour behind a box, or null when it cannot be told. */
function background(box) {
  if (!box) return styleOf(document.documentElement).colorScheme.includes('dark') ? null : colour('rgb(255, 255, 255)');
  if (box.background === undefined) {
    const own = colour(box.style.backgroundColor);
    box.background = own && own.alpha === 0 ? background(box.parent) : own && own.alpha === 1 ? own : null;
  }
  return box.background;
}

/** Whether a picture or another box may lie between some text and the colour behind it. */
function mayHaveBackdrop(box) {
  const { rect } = box;
  const overlaps = other => other.left < rect.right && other.right > rect.left && other.top < rect.bottom && other.bottom > rect.top;
  for (let up = box, from = null; up; from = up.el, up = up.parent) {
    if (up.style.backgroundImage !== 'none' || up.style.textShadow !== 'none') return true;
    if (['::before', '::after'].some(pseudo => styleOf(up.el, pseudo).position === 'absolute')) return true;
    for (let el = from && up.el.firstElementChild, n = 0; el && n < 50; el = el.nextElementSibling, n++) {
      if (el !== from && el.localName !== from.localName && overlaps(el.getBoundingClientRect())) return true;
      if (el !== from && styleOf(el).position === 'absolute' && overlaps(el.getBoundingClientRect())) return true;
    }
    if (colour(up.style.backgroundColor).alpha) break;
  }
  return false;
}

function indentedAway(box) {
  while (box.inLine && box.parent) box = box.parent;
  if (box.indented === undefined) box.indented = parseFloat(box.style.textIndent) < -500;
  return box.indented;
}

/** How the text directly inside a box shows. Returns null for text that not even a screen reader gets. */
function inkOf(box) {
  const { style } = box;
  if (style.visibility !== 'visible' && !box.unfolded) return null;
  if (box.sight) return box.sight;
  if (parseFloat(style.fontSize) < 3 || indentedAway(box)) return CLIPPED;
  const ink = colour(box.el.ownerSVGElement ? style.fill : style.color);
  if (!ink) return SEEN;
  if (ink.alpha < 0.05) return style.backgroundClip.includes('text') ? SEEN : CLIPPED;
  const paper = background(box);
  const same = paper && Math.abs(ink.r - paper.r) + Math.abs(ink.g - paper.g) + Math.abs(ink.b - paper.b) < 12;
  return same && !mayHaveBackdrop(box) ? CLIPPED : SEEN;
}

function measureViewport() {
  viewport = { width: innerWidth, height: innerHeight, x: scrollX, y: scrollY };
}

/** The text of a small element that a person can see just now. */
function seenText(target) {
  const boxOf = (el, parent) => {
    const style = styleOf(el), box = new Box(el, parent, style, style.display);
    box.sight = style.display === 'none' ? FADED : sightOf(box);
    return box;
  };
  const chain = el => el && boxOf(el, chain(parentOf(el)));
  let text = '';
  const read = box => eachChild(box.el, node => {
    if (node.nodeType === 3 && inkOf(box) === SEEN && !isLigature(node.data, box)) text += node.data;
    if (node.nodeType === 1 && !SKIPPED.has(node.localName) && !NATIVE_FIELDS.has(node.localName) && node.localName !== 'button') read(boxOf(node, box));
    if (node.nodeType === 1 && styleOf(node).display !== 'inline') text += ' ';
  });
  measureViewport();
  read(chain(target));
  return tidy(text.replace(ICON_GLYPHS, ''));
}
