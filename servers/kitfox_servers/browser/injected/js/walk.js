// Walks the rendered page once, in reading order.

const SKIPPED = setOf('script style noscript template head title desc defs datalist option optgroup audio video canvas annotation map');
const MAX_ELEMENTS = 500000;
const TOO_LARGE = {};
let walking = null; // the state of the walk that is under way

const CHALLENGE_WIDGET = '[data-sitekey], iframe[src*=captcha], iframe[src*="challenges."], #challenge-form, #px-captcha';
const MAX_SUSPECTS = 20;
const suspected = new WeakSet();
let suspects = []; // elements that may hold a closed shadow root, and that no snapshot has reported yet

/** An unknown custom element, or an empty box that something unseen gives its height. */
function maySeal(box, tag) {
  if (!tag.includes('-') && box.el.firstChild && (box.inLine || box.el.firstElementChild)) return false;
  const { el, rect, style, parent } = box;
  if (!el.computedStyleMap || rect.height < 10 || rect.width < 10 || suspected.has(el) || shadowOf(el)) return false;
  if (tag.includes('-')) return !el.matches(':defined') || !el.firstElementChild;
  if (el.firstElementChild || !/^(div|span|section|article|aside|p)$/.test(tag) || el.textContent.trim()) return false;
  const stretched = /absolute|fixed/.test(style.position) || /flex|grid/.test(parent.display);
  return !stretched && `${el.computedStyleMap().get('height')}` === 'auto' && styleOf(el, '::before').content === 'none';
}

/** A flex or grid box whose few short children sit side by side reads as one line. */
function isShortRow(box) {
  const { el, display } = box;
  if ((display !== 'flex' && display !== 'grid') || el.childElementCount < 2 || el.childElementCount > 8 || box.rect.height > 90) return false;
  return el.lastElementChild.getBoundingClientRect().top < el.firstElementChild.getBoundingClientRect().bottom;
}

// Most elements of a long page are styled words, such as highlighted code, and reading their styles is most of a
// walk. Once many of one kind have proved to be plain visible text, a cheaper check does for the rest.
const PROOFS_NEEDED = 8;
const WORD_TAGS = setOf('span em strong code b i var kbd');
const CAN_BE_SEEN = { opacityProperty: true, visibilityProperty: true };

function wordKind(el, tag, parent) {
  if (!WORD_TAGS.has(tag) || !el.checkVisibility || el.firstElementChild || !el.firstChild) return '';
  const names = el.getAttributeNames();
  if (names.length > 1 || (names.length && names[0] !== 'class') || listened.has(el) || el.onclick || closedRoots.has(el)) return '';
  if (parent.delegates || parent.cellsOf || parent.sight || walking.styles.drawsText(el)) return '';
  if (parent.ink === undefined) parent.ink = inkOf(parent);
  if (parent.ink !== SEEN) return '';
  return `${parent.kind || (parent.kind = `${parent.el.localName}.${parent.el.className}`)} ${tag}.${el.className}`;
}

const WORD_END = /[\p{L}\p{N}\p{Sc}%]$/u, WORD_START = /^[\p{L}\p{N}\p{Sc}]/u;

/** Whether two texts that touch in the markup are drawn apart, as by a margin. */
function standApart(before, node) {
  if (!WORD_END.test(before.data.slice(-2)) || !WORD_START.test(node.data)) return false;
  const range = document.createRange(), rectOf = (text, at) => (range.setStart(text, at), range.setEnd(text, at + 1), range.getBoundingClientRect());
  const left = rectOf(before, before.length - 1), right = rectOf(node, 0), areDigits = /\d/.test(before.data.slice(-1)) && /\d/.test(node.data[0]);
  if (!left.height || right.top >= left.bottom - 1) return areDigits; // it is folded away, or the line has wrapped
  return Math.max(right.left - left.right, left.left - right.right) > (areDigits ? 1.5 : 0.18 * left.height);
}

function visitText(node, box) {
  let raw = node.data;
  const { lines, marks } = walking;
  if (box.muted) return;
  if (/\S/.test(raw)) {
    if (box.ink === undefined) box.ink = inkOf(box);
    if (box.ink === CLIPPED && lines.open) lines.open.label += ` ${tidy(raw).slice(0, 80)} `;
    else if (box.ink === CLIPPED && box.rect.width <= 2 && raw.length < 20) lines.unseen = tidy(raw);
    if (box.ink !== SEEN) return;
    if (raw.length < 40 && isLigature(raw, box)) {
      if (lines.open) lines.open.ligature = raw;
      return void (lines.unseen = tidy(raw.replace(/_/g, ' ')));
    }
    if (raw.length < 4) raw = raw.replace(ICON_GLYPHS, '');
    if (marks.top === undefined && box.rect.bottom > 0 && !box.pinned && box.region !== 'navigation') marks.top = lines.done.length;
  }
  if (!box.pre || lines.joined || lines.open) {
    if (lines.lastText && standApart(lines.lastText, node)) raw = ` ${raw}`;
    lines.text(raw.replace(/[\s\x00-\x1f]+/g, ' '), box);
    return void (lines.lastText = node);
  }
  raw.replace(/[\x00-\x08\x0b-\x1f]/g, '').split('\n').forEach((piece, index) => {
    if (index) lines.end();
    if (piece) lines.text(piece, box);
    lines.line.pre = true;
  });
}

function addControl(box, role, el = box.el, extra = null) {
  const { lines, controls } = walking, native = NATIVE_FIELDS.has(el.localName);
  const control = { el, box, role, label: '', index: controls.length, latent: box.latent };
  control.field = (native && role !== 'button') || role === 'textbox' || role === 'slider' || role === 'spinbutton';
  if (extra) Object.assign(control, extra);
  describe(control);
  if (control.field) {
    control.label = fieldName(el);
    control.hint = tidy(attr(el, 'placeholder') || attr(el, 'title') || attr(el, 'data-placeholder')) || (el === document.body || control.editor ? 'Editor' : '');
  } else if (native) {
    control.label = el.type === 'image' ? iconName(el) : tidy(el.value) || iconName(el) || (el.type === 'button' ? '' : el.type);
  }
  controls.push(control);
  walking.placed.add(el);
  if ((role === 'clickable' || role === 'droparea') && el.firstElementChild && !lines.waiting && box.rect.width > 200) {
    lines.close();
    lines.waiting = control;
  } else lines.control(control, !native && !control.field);
  return control;
}

function finishLabel(control) {
  const { lines, controls } = walking, { el, role } = control;
  if (lines.waiting === control) lines.control(control, false);
  if (lines.open === control) lines.close();
  const shown = tidy(control.label), holdsOthers = controls.length > control.index + 1;
  if (hasWords(shown)) control.label = shown;
  else if (holdsOthers) control.label = ariaName(el) || tooltip(el) || controls.slice(control.index + 1).map(inner => inner.label).sort((a, b) => b.length - a.length)[0];
  else control.label = iconName(el) || (labelsOf(el).length && fieldName(el)) || shown;
  const name = role === 'combobox' && (fieldName(el) || fieldName(parkedField(el) || el));
  if (name) [control.label, control.value] = [name, shown];
}

/** Whether an element that is not plainly seen still gets a ref: see-through inputs laid over their drawing do. */
function operable(box, role) {
  if (box.latent) return true;
  if (box.style.visibility !== 'visible') return false;
  if (!box.sight) return (box.inLine && box.el.firstChild) || box.rect.width > 0 || box.rect.height > 0 || box.el.firstElementChild || box.display === 'contents';
  return box.sight === FADED && !box.parent.sight && NATIVE_FIELDS.has(box.el.localName) && role !== 'textbox' && box.rect.width > 2;
}

/** A label's text goes to its field. A hidden tick box or file input is worked through its label. */
function visitLabel(box) {
  const field = box.el.control;
  if (!field || !NATIVE_FIELDS.has(field.localName) || box.el.textContent.length > 400 || !operable(box)) return;
  const rect = field.getBoundingClientRect(), role = declaredRole(field, field.localName);
  const proxied = role === 'checkbox' || role === 'radio' || role === 'file';
  if (proxied && !walking.placed.has(field)) addControl(box, role, field);
  box.muted = proxied || (role !== 'button' && rect.width > 2 && styleOf(field).visibility === 'visible');
}

function visitLeaf(box, tag) {
  const { el, rect } = box, { lines } = walking;
  if (box.sight || box.style.visibility !== 'visible') return;
  if (tag === 'img') {
    if (!lines.open && !lines.waiting && !box.muted && rect.width > 2 && attr(el, 'alt').trim()) lines.text(` ${tidy(attr(el, 'alt'))} `, box);
    const map = el.useMap && [...el.getRootNode().querySelectorAll('map')].find(other => `#${other.name || other.id}` === el.useMap);
    for (const area of map ? map.areas : []) {
      addControl(box, area.href ? 'link' : 'button', area).label = iconName(area);
      lines.close();
    }
  } else if (rect.width > 4 && rect.height > 4) {
    lines.end();
    walking.frames.set(serial(el), el);
    lines.done.push({ parts: [], box, frame: serial(el) });
  }
}

const everLatent = new WeakSet();

/** Whether a hidden element holds controls that show when the pointer is over a box around it. */
function showsOnHover(el, parent) {
  if (!parent || !parent.parent || parent.sight || el.ownerSVGElement) return false;
  const scripted = box => box && box.el !== document.body && !box.el.hasAttribute('aria-expanded') && (hoverListened.has(box.el) || box.el.onmouseenter || box.el.onmouseover) && box.rect.height < 200;
  return walking.styles.revealedByHover(el) || ((scripted(parent) || scripted(parent.parent)) && el.matches(`${CONTROL_SELECTOR}, :has(${CONTROL_SELECTOR})`));
}

/** The box for an element, with all that it takes from its parent, or null if nothing of it can ever show. */
function enter(el, parent, tag) {
  const style = styleOf(el), display = style.display;
  const box = new Box(el, parent, style, display);
  const isUnfolded = parent && !parent.latent && (walking.reads || parent.unfolded || (!box.inLine && style.visibility === 'hidden')) ? unfolds(box) : undefined;
  if (isUnfolded === false) return null;
  if (isUnfolded) box.unfolded = true;
  else if (parent && parent.latent) {
    if (display === 'none' && !walking.styles.revealedByHover(el)) return null;
    box.latent = true;
  } else {
    box.sight = display === 'none' ? FADED : sightOf(box);
    const hidden = box.sight === FADED || (!box.inLine && style.visibility !== 'visible');
    if (hidden && showsOnHover(el, parent)) {
      box.latent = true;
      everLatent.add(el);
    } else if (display === 'none') return null;
  }
  if (box.latent) [box.sight, box.ink] = [SEEN, SEEN];
  box.from = walking.lines.texts.length;
  box.first = walking.controls.length;
  box.region = regionOf(box, tag);
  box.pointer = style.cursor === 'pointer';
  box.pre = display === 'inline' && parent ? parent.pre : /^(pre|break-spaces)/.test(style.whiteSpace);
  box.pinned = box.position === 'fixed' || box.position === 'sticky';
  if (!parent) return box;
  box.pinned ||= parent.pinned;
  box.muted = parent.muted || (box.latent && !parent.latent && !parent.inControl); // of what is latent, only controls are told
  [box.inControl, box.host, box.group, box.struck] = [parent.inControl, parent.host, parent.group, parent.struck];
  box.dialog = parent.dialog || (box.region === 'dialog' ? el : undefined);
  return box;
}

function visitControl(box, tag) {
  const { el } = box;
  if (tag === 'label') visitLabel(box);
  let role = walking.placed.has(el) ? '' : declaredRole(el, tag) || scriptedRole(box, tag);
  if (!role) return null;
  const editor = tag === 'textarea' && (box.sight || box.rect.width < 3 || box.rect.height < 3) && editorAround(box);
  if (editor) editor.isEditor = true;
  if (editor) return addControl(box, role, el, { editor: editor.el });
  if (!operable(box, role)) return null;
  if ((role === 'clickable' || (role === 'button' && tag !== 'input')) && !box.latent && isSwitch(box)) role = 'switch';
  if (role === 'clickable' && parkedField(el)) role = 'combobox';
  const control = addControl(box, role);
  box.inControl = role !== 'droparea' && ((!control.field && role !== 'clickable') || el.textContent.length < 120);
  box.muted = false;
  if (role !== 'droparea') box.host = control;
  return control;
}

function visitChildren(box, tag, block) {
  const { el } = box, { lines } = walking, folded = tag === 'details' && !el.open && !(walking.reads && box.region !== 'navigation');
  const columns = block && !lines.joined && !box.sight && flatColumns(box), cells = box.cellsOf && cellsInOrder(el);
  if (columns) {
    const all = [...el.children];
    for (let at = 0; at < all.length; at += columns) {
      box.cellsOf = newRow(serial(el), false);
      lines.joined++;
      for (const cell of all.slice(at, at + columns)) visit(cell, box);
      lines.joined--;
      endRow({ row: box.cellsOf });
      lines.end();
    }
  } else if (cells) for (const cell of cells) visit(cell, box);
  else {
    eachChild(el, node => {
      if (folded && node.localName !== 'summary') return;
      if (node.nodeType === 3) visitText(node, box);
      else if (node.nodeType === 1) visit(node, box);
    });
  }
}

/** What is inside an element, with what its style adds: a list number, generated text, and marks. */
function visitContent(box, tag, role, block) {
  const { el } = box, { lines, styles } = walking, shows = !box.sight && !box.muted;
  const math = tag === 'math' ? el : tag === 'mjx-container' || el.className === 'katex' ? el.querySelector('math') : null;
  if (math) return void (shows && lines.text(` ${formula(math)} `, box));
  const rating = shows && mayBeRating(el) && ratingText(box);
  if (rating) return void lines.text(` ${rating} `, box);
  const picture = shows && !lines.open && !lines.waiting && (role || tag === 'svg' || tag === 'progress' || tag === 'meter') && pictureText(el, tag, role);
  if (picture && box.style.visibility === 'visible' && box.rect.width > 2) lines.text(` ${tidy(picture)} `, box);
  if (tag === 'progress' || tag === 'meter') return;
  if (shows && tag === 'li' && box.display === 'list-item' && box.style.visibility === 'visible') lines.marker = listMarker(box);
  const strikes = shows && !box.struck && box.style.textDecorationLine.includes('line-through') && hasWords(el.textContent) && inkOf(box) === SEEN;
  if (strikes) lines.text(STRUCK, box);
  box.struck ||= strikes;
  const generates = shows && styles.drawsText(el);
  if (generates) lines.text(generatedText(box, '::before'), box);
  const root = shadowOf(el);
  if (root) walking.styles = stylesOf(root);
  visitChildren(box, tag, block);
  walking.styles = styles;
  if (generates) lines.text(generatedText(box, '::after'), box);
  if (strikes) lines.attach('] ', box);
  if (tag === 'li') lines.marker = '';
}

function visit(el, parent) {
  const tag = el.localName, { lines, proofs } = walking;
  if (SKIPPED.has(tag)) return;
  if (++walking.elements > MAX_ELEMENTS) throw TOO_LARGE;
  if (tag === 'br' && lines.node) lines.node[4].push(['br', '', '', false, []]);
  if (tag === 'br') return lines.gap();
  const word = walking.elements > 300 && !lines.node && wordKind(el, tag, parent);
  if (word && proofs.get(word) >= PROOFS_NEEDED && el.checkVisibility(CAN_BE_SEEN)) return eachChild(el, node => node.nodeType === 3 && visitText(node, parent));
  const box = enter(el, parent, tag);
  if (!box) return;
  const { style, display } = box, role = attr(el, 'role');
  const block = !box.inLine && !display.startsWith('inline') && display !== 'contents' && !el.ownerSVGElement && display !== 'math' && !display.startsWith('ruby');
  const outerNode = lines.node, pictures = walking.pictures.length;
  if (walking.reads) beginNode(box, tag);
  if (el.shadowRoot) observe(el.shadowRoot);
  else if (HOOKED && suspects.length < MAX_SUSPECTS && maySeal(box, tag)) suspects.push(el);
  const isPane = (tag === 'textarea' || (block && /auto|scroll/.test(style.overflowY))) && !box.sight;
  if (isPane) walking.panes.push(box);
  if (isPane || GRID_ROLES.has(role)) walking.cells = [];
  if (box.sight === FADED && block && !parent.sight && box.rect.height > 40 && isBelowFold(box)) walking.marks.fadesIn = true;
  const compact = everLatent.has(el); // it stays on the line of what reveals it, so that pointing changes no view
  const script = !box.sight && !box.muted && !box.pre && !(parent && parent.cellsOf) && scriptOf(box, tag, lines.before), marks = script && scriptMarks(el, script, lines.before.text);
  const breaks = (block || tag === 'text') && !box.sight && !box.muted && !compact && !marks;
  const endCell = parent && parent.cellsOf ? beginCell(box) : null;
  if (marks) lines.attach(marks[0], box);
  else if (breaks) lines.gap();
  else if (display !== 'inline' && !box.sight) lines.text(' ', box);
  const start = (box.lineFrom = lines.done.length), alone = breaks && !lines.joined && !lines.open && !lines.waiting && !lines.marker && !box.inControl && !box.struck;
  if (alone) walking.blocks.push(box);
  if (el === walking.target) walking.marks.anchor = start;
  const heading = tag.length === 2 && /h[1-6]/.test(tag) ? +tag[1] : role === 'heading' ? +attr(el, 'aria-level') || 2 : 0;
  if (heading && !box.sight && !lines.joined) lines.line.heading = Math.min(heading, 6);
  if (block && parent && !lines.joined && !box.latent) beginRow(box, tag, role);
  if (role || tag === 'fieldset' || tag === 'form') box.group = groupName(el, tag, role).slice(0, 80) || box.group;
  const control = visitControl(box, tag);
  const joins = box.row || compact || (block && (isShortRow(box) || (lines.waiting === control && control && control.role === 'clickable' && box.rect.height <= 90)));
  if (joins) lines.joined++;
  if (tag === 'img' || tag === 'iframe' || tag === 'frame' || (tag === 'object' && el.contentWindow && /html/.test(el.type || 'html'))) visitLeaf(box, tag);
  else if (!NATIVE_FIELDS.has(tag) && !(control && control.field) && !(block && style.contentVisibility === 'hidden' && !box.unfolded)) visitContent(box, tag, role, block);
  if (joins) lines.joined--;
  if (control && !control.field) finishLabel(control);
  if (endCell) endCell();
  if (box.row) endRow(box);
  if (heading && lines.open && hasWords(lines.open.label)) lines.close();
  if (marks) lines.attach(marks[1], box);
  else if (breaks) lines.gap();
  else if (display !== 'inline' && !box.sight) lines.text(' ', box);
  if (GRID_ROLES.has(role) && alone) {
    arrangeGrid(box, start);
    box.whole = true;
  }
  if (alone && (isPane || box.whole)) noteColumns(box, isPane);
  [box.to, box.last, box.lineTo] = [lines.texts.length, walking.controls.length, lines.done.length];
  if (alone) markRow(box);
  if (walking.pictures.length > pictures && !box.inLine) sharePictures(box, pictures);
  lines.node = outerNode;
  if (word) proofs.set(word, box.inLine && !box.ink && !control && !marks && box.struck === parent.struck && box.pointer === parent.pointer && style.fontSize === parent.style.fontSize && style.verticalAlign === 'baseline' && !ICON_FONT.test(style.fontFamily) ? (proofs.get(word) || 0) + 1 : -Infinity);
}

/** Walk an element: the whole document, or a block under the box that an earlier walk made for its parent. `reads` is for the readers. */
function walk(el, parent = null, heading = '', reads = null) {
  walking = {
    lines: new Lines(), controls: [], frames: new Map(), panes: [], blocks: [], spans: new Map(), byEdges: new Map(), placed: new Set(), pictures: [], cells: [], reads,
    marks: {}, proofs: new Map(), elements: 0, target: parent ? null : document.querySelector(':target'), styles: stylesOf(document, parent ? el : document),
  };
  walking.lines.node = reads && reads.root;
  labelIndex = new Map();
  suspects = [];
  measureViewport();
  if (el) visit(el, parent);
  walking.lines.finish();
  placeControls(walking.lines.done, heading);
  return walking;
}
