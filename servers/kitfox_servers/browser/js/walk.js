// Walks the rendered page once, in reading order.

const SKIPPED = setOf('script style noscript template head title desc defs datalist option optgroup audio video canvas annotation');
const MAX_ELEMENTS = 500000;
const TOO_LARGE = {};
let page = null; // the last walk: { live, frames, panes, fields }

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

function isDataRow(el) {
  const cells = el.cells || el.children;
  return cells.length > 1 && !el.querySelector('table, h1, h2, h3, iframe, p + p + p') && el.textContent.length < 4000;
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
  if (parent.delegates || parent.row || parent.sight) return '';
  if (parent.ink === undefined) parent.ink = inkOf(parent);
  if (parent.ink !== SEEN) return '';
  return `${parent.kind || (parent.kind = `${parent.el.localName}.${parent.el.className}`)} ${tag}.${el.className}`;
}

function walk() {
  const lines = new Lines(), controls = [], frames = new Map(), panes = [], spans = new Map(), placed = new Set();
  const target = document.querySelector(':target');
  const marks = {}, proofs = new Map();
  let elements = 0;
  labelIndex = new Map();
  viewport = { width: innerWidth, height: innerHeight, x: scrollX, y: scrollY };
  suspects = [];

  function visitText(raw, box) {
    const blank = !/\S/.test(raw);
    if (box.muted) return;
    if (!blank) {
      if (box.ink === undefined) box.ink = inkOf(box);
      if (box.ink === CLIPPED && lines.open) lines.open.label += ` ${tidy(raw).slice(0, 80)} `;
      if (box.ink !== SEEN) return;
      if (marks.top === undefined && box.rect.bottom > 0 && !box.pinned && box.region !== 'navigation') marks.top = lines.done.length;
    }
    if (!box.pre || lines.joined || lines.open) return lines.text(raw.replace(/[\s\x00-\x1f]+/g, ' '), box);
    raw.replace(/[\x00-\x08\x0b-\x1f]/g, '').split('\n').forEach((piece, index) => {
      if (index) lines.end();
      if (piece) lines.text(piece, box);
      lines.line.pre = true;
    });
  }

  function addControl(box, role, el = box.el) {
    const native = NATIVE_FIELDS.has(el.localName);
    const control = { el, box, role, label: '', index: controls.length };
    control.field = (native && role !== 'button') || role === 'textbox' || role === 'slider' || role === 'spinbutton';
    describe(control);
    if (control.field) {
      control.label = fieldName(el);
      control.hint = tidy(attr(el, 'placeholder') || attr(el, 'title') || attr(el, 'data-placeholder')) || (el === document.body ? 'Editor' : '');
    } else if (native) {
      control.label = el.type === 'image' ? iconName(el) : tidy(el.value) || iconName(el) || (el.type === 'button' ? '' : el.type);
    }
    controls.push(control);
    placed.add(el);
    lines.control(control, !native && !control.field);
    return control;
  }

  function finishLabel(control) {
    if (lines.open === control) lines.close();
    const { el, role } = control, shown = tidy(control.label);
    control.label = hasWords(shown) ? shown : iconName(el) || (labelsOf(el).length && fieldName(el)) || shown;
    const name = role === 'combobox' && fieldName(el);
    if (name) [control.label, control.value] = [name, shown];
  }

  /** Whether an element that is not plainly seen still gets a ref: see-through inputs laid over their drawing do. */
  function operable(box, role) {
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
    if (proxied && !placed.has(field)) addControl(box, role, field);
    box.muted = proxied || (role !== 'button' && rect.width > 2 && styleOf(field).visibility === 'visible');
  }

  function visitCell(box) {
    const { el } = box, row = box.parent.row;
    const fillSpanned = () => {
      for (let span; (span = row.spans[row.column]) && span.rows-- > 0; ) lines.push((row.column++ ? CELL : '') + span.text, box);
    };
    if (row.column) lines.close();
    fillSpanned();
    if (row.column) lines.push(CELL, box);
    if (el.localName !== 'th' && attr(el, 'role') !== 'columnheader' && !el.closest('thead') && el.textContent.trim()) row.header = false;
    if (el.rowSpan > 1) row.spans[row.column] = { rows: el.rowSpan - 1, text: box.sight ? '' : tidy(el.innerText).slice(0, 80) };
    const width = Math.min(el.colSpan || 1, 50);
    row.column += width;
    return () => {
      if (width > 1) lines.push(CELL.repeat(width - 1), box);
      if (!el.nextElementSibling) fillSpanned();
    };
  }

  function beginRow(box) {
    const table = serial(box.el.closest('table, [role=table], [role=grid]') || box.parent.el);
    if (!spans.has(table)) spans.set(table, []);
    box.row = { table, spans: spans.get(table), column: 0, header: true };
  }

  function visitLeaf(box, tag) {
    const { el, rect } = box;
    if (box.sight || box.style.visibility !== 'visible') return;
    if (tag === 'img') {
      if (!lines.open && !box.muted && rect.width > 2 && attr(el, 'alt').trim()) lines.text(` ${tidy(attr(el, 'alt'))} `, box);
    } else if (rect.width > 4 && rect.height > 4) {
      lines.end();
      frames.set(serial(el), el);
      lines.done.push({ parts: [], box, frame: serial(el) });
    }
  }

  function visit(el, parent) {
    const tag = el.localName;
    if (SKIPPED.has(tag)) return;
    if (++elements > MAX_ELEMENTS) throw TOO_LARGE;
    if (tag === 'br') return lines.gap();
    const word = elements > 300 && wordKind(el, tag, parent);
    if (word && proofs.get(word) >= PROOFS_NEEDED && el.checkVisibility(CAN_BE_SEEN)) return visitText(el.textContent, parent);
    const style = styleOf(el), display = style.display;
    if (display === 'none') return;
    const box = new Box(el, parent, style, display);
    box.from = lines.texts.length;
    box.first = controls.length;
    const block = !box.inLine && !display.startsWith('inline') && display !== 'contents' && !el.ownerSVGElement && display !== 'math' && !display.startsWith('ruby');
    box.sight = sightOf(box);
    box.region = regionOf(box, tag);
    box.pointer = style.cursor === 'pointer';
    box.pre = display === 'inline' && parent ? parent.pre : /^(pre|break-spaces)/.test(style.whiteSpace);
    box.pinned = box.position === 'fixed' || box.position === 'sticky' || (!!parent && parent.pinned);
    box.muted = !!parent && parent.muted;
    box.inControl = !!parent && parent.inControl;
    if (el.shadowRoot) observe(el.shadowRoot);
    else if (HOOKED && suspects.length < MAX_SUSPECTS && maySeal(box, tag)) suspects.push(el);
    if ((tag === 'textarea' || (block && /auto|scroll/.test(style.overflowY))) && !box.sight) panes.push(box);

    const breaks = (block || tag === 'text') && !box.sight && !box.muted;
    const endCell = parent && parent.row ? visitCell(box) : null;
    if (breaks) lines.gap();
    else if (display !== 'inline' && !box.sight) lines.text(' ', box);
    if (el === target) marks.anchor = lines.done.length;
    const role = attr(el, 'role');
    const heading = tag.length === 2 && /h[1-6]/.test(tag) ? +tag[1] : role === 'heading' ? +attr(el, 'aria-level') || 2 : 0;
    if (heading && !box.sight && !lines.joined) lines.line.heading = Math.min(heading, 6);
    if ((tag === 'tr' || role === 'row') && !lines.joined && isDataRow(el)) beginRow(box);
    const joins = box.row || (block && isShortRow(box));

    if (tag === 'label') visitLabel(box);
    const kind = placed.has(el) ? '' : declaredRole(el, tag) || scriptedRole(box, tag);
    const control = kind && operable(box, kind) ? addControl(box, kind) : null;
    if (control) [box.inControl, box.muted] = [!control.field && kind !== 'clickable' || el.textContent.length < 120, false];

    if (joins) lines.joined++;
    if (tag === 'img' || tag === 'iframe' || tag === 'frame' || (tag === 'object' && el.contentWindow && /html/.test(el.type || 'html'))) visitLeaf(box, tag);
    else if (!NATIVE_FIELDS.has(tag) && !(control && control.field) && !(block && style.contentVisibility === 'hidden')) {
      const folded = tag === 'details' && !el.open;
      eachChild(el, node => {
        if (folded && node.localName !== 'summary') return;
        if (node.nodeType === 3) visitText(node.data, box);
        else if (node.nodeType === 1) visit(node, box);
      });
    }
    if (joins) lines.joined--;

    if (control && !control.field) finishLabel(control);
    if (endCell) endCell();
    if (box.row) Object.assign(lines.line, { table: box.row.table, header: box.row.header });
    if (heading && lines.open && hasWords(lines.open.label)) lines.close();
    if (breaks) lines.gap();
    else if (display !== 'inline' && !box.sight) lines.text(' ', box);
    box.to = lines.texts.length;
    box.last = controls.length;
    if (word) proofs.set(word, box.inLine && !box.ink && !control && box.pointer === parent.pointer ? (proofs.get(word) || 0) + 1 : -Infinity);
  }

  noteMutations(observer.takeRecords());
  if (document.documentElement) visit(document.documentElement, null);
  lines.finish();
  page = { live: identify(controls, lines.texts), frames, panes };
  dirty = document.readyState === 'loading';
  return { lines, controls, marks };
}

const DOCUMENT_ID = `${Math.random()}`.slice(2);

function snapshot() {
  let found;
  try {
    found = walk();
  } catch (error) {
    if (error === TOO_LARGE) return { tooLarge: MAX_ELEMENTS };
    throw error;
  }
  const controls = found.controls.map(({ id, role, label, href, state, value, type, options, form, method, action, submits, context, twin }) =>
    ({ id, role, label, href, state, value, type, options, form, method, action, submits, context, twin }));
  const { anchor, top } = found.marks;
  for (const el of suspects) suspected.add(el);
  return {
    id: DOCUMENT_ID, url: document.documentURI.startsWith('about:') ? document.documentURI : location.href, title: tidy(`${document.title}`), type: document.contentType,
    lines: found.lines.wire(), controls, anchor, top,
    suspects: suspects.length, challenge: !!document.querySelector(CHALLENGE_WIDGET), passwordNames: [...passwordNames],
  };
}
