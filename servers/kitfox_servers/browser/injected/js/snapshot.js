// Keeps the last walk, and on a large page walks again only the block in which something has changed.
const DOCUMENT_ID = `${Math.random()}`.slice(2);
const LARGE_PAGE = 1500; // elements; a smaller page is always walked whole, which is quick and needs no assumption
const REUSE_MS = 10000; // a style rule that is edited in place leaves no trace, so no walk is trusted for longer
let page = null; // the last walk, with `live`: its controls by id
let version = 0; // of the last snapshot that was sent

/** All that a walk depends on beside the DOM, as far as that is cheap to read. */
function circumstances() {
  const fields = [...document.querySelectorAll('input, select, textarea'), ...page.controls.filter(control => control.field).map(control => control.el)];
  return [stirs, location.href, scrollX, scrollY, document.getAnimations().length, sheetsOf(document).map(ruleCount), fields.map(el => `${el.checked} ${el.value}`)].join();
}

/** Whether walking the page again would give what the last whole walk did. */
function isUnchanged() {
  noteMutations(observer.takeRecords());
  return HOOKED && !dirty && !touched.size && !page.frames.size && now() - page.time < REUSE_MS && page.circumstances === circumstances();
}

function walkWhole() {
  noteMutations(observer.takeRecords());
  const former = page && page.href === location.href ? page.controls : [];
  page = walk(document.documentElement);
  page.href = location.href;
  page.labels = new Set();
  page.live = identify(page.controls, page.lines.texts, page.labels, [], former);
  page.blockOf = null;
  page.time = now();
  page.circumstances = page.elements > LARGE_PAGE && circumstances();
  page.patches = null; // the server holds nothing that a patch could apply to
  touched = new Set();
  dirty = document.readyState === 'loading';
}

/** The block to walk again for a change to this node. A record's controls are identified together, so it is whole. */
function blockAround(node) {
  if (!page.blockOf) {
    page.blockOf = new Map(page.blocks.map(box => [box.el, box]));
    page.records = new Set(page.controls.map(control => control.row && (control.row.el === control.el ? parentOf(control.el) : control.row.el)));
  }
  let found = null, inRecord = false;
  for (let el = node; el; el = parentOf(el)) {
    const box = page.blockOf.get(el);
    inRecord ||= page.records.has(el) || (el.localName === 'li' && el.parentElement.localName === 'ol') || /^(tr|tbody|thead|label|h\d)$/.test(el.localName);
    if (!box) continue;
    if (!found || inRecord || box.whole || found.row) found = inRecord && box.el.localName === 'li' && box.parent.el.localName === 'ol' ? null : box;
    inRecord = false;
  }
  return found;
}

/** Walk one block again and splice it in. Returns false if that could differ from a walk of the whole page. */
function patch(old) {
  const { lineFrom, lineTo, first, last, el, parent } = old, lines = page.lines.done;
  if (!parent || lineTo - lineFrom > lines.length / 4 || el.getRootNode() !== document || el.querySelector('h1, h2, h3, h4, h5, h6, label, textarea, iframe, [contenteditable]')) return false;
  for (let up = parent; up; up = up.parent) up.to = -1; // texts outside the block are not at hand
  const part = walk(el, parent, lineFrom ? lines[lineFrom - 1].under : ''), fresh = part.lines.done;
  if (part.frames.size || part.panes.length || !part.blocks.length || part.blocks[0].el !== el || part.blocks[0].dialog) return false;
  const gone = page.controls.slice(first, last), start = page.blocks.indexOf(old);
  const live = identify(part.controls, part.lines.texts, page.labels, gone, page.href === location.href ? gone : []);
  const moreLines = fresh.length - (lineTo - lineFrom), moreControls = part.controls.length - gone.length;
  let end = start + 1;
  for (const inside = box => box && (box === old || inside(box.parent)); end < page.blocks.length && inside(page.blocks[end]); ) end++;
  for (const box of moreLines || moreControls ? page.blocks.slice(end) : []) shift(box, moreLines, moreControls);
  for (let up = parent; up; up = up.parent) [up.lineTo, up.last] = [up.lineTo + moreLines, up.last + moreControls];
  for (const box of part.blocks) page.blockOf.set(box.el, shift(box, lineFrom, first));
  for (const control of gone) page.live.delete(control.id);
  for (const control of live.values()) {
    page.live.set(control.id, control);
    if (control.row) page.records.add(control.row.el);
  }
  page.blocks.splice(start, end - start, ...part.blocks);
  page.controls.splice(first, last - first, ...part.controls);
  lines.splice(lineFrom, lineTo - lineFrom, ...fresh);
  if (page.patches) page.patches.push({ lineFrom, lineTo, first, last, ...wire(fresh, part.controls) });
  return true;
}

function shift(box, lines, controls) {
  return Object.assign(box, { lineFrom: box.lineFrom + lines, lineTo: box.lineTo + lines, first: box.first + controls, last: box.last + controls });
}

/** Bring `page` up to date. A block is enough only where no style rule can carry a change further than its siblings. */
function refresh() {
  noteMutations(observer.takeRecords());
  if (page) page.circumstances = null;
  if (page && !dirty && !touched.size) return;
  const mayPatch = !dirty && page && page.elements > LARGE_PAGE && !page.frames.size && !page.styles.farReaching && !page.styles.unreadable;
  const blocks = mayPatch ? [...new Set([...touched].filter(node => node.isConnected).map(blockAround))] : [null];
  const outermost = blocks.filter(box => !box || !blocks.some(other => other && other !== box && within(box.el, other.el)));
  if (outermost.length > 8 || !outermost.every(box => box && patch(box))) return walkWhole();
  touched = new Set();
}

function wire(lines, controls) {
  const places = new Map();
  const placeNumber = place => (places.has(place) ? places : places.set(place, places.size)).get(place);
  return {
    lines: lines.map(wireLine),
    controls: controls.map(({ id, role, label, href, state, value, type, options, range, form, method, action, submits, radio_group, context, twin, place }) =>
      ({ id, role, label, href, state, value, type, options, range, form, method, action, submits, radio_group, context, twin, place: placeNumber(place || ['', '', '']) })),
    places: [...places.keys()],
  };
}

/** The page, or with `since` and where that is enough, the patches to the snapshot of that version. `whole` allows none. */
function snapshot({ since, whole }) {
  try {
    const isKnown = since === `${DOCUMENT_ID} ${version}` && page && page.elements > LARGE_PAGE;
    if (!isKnown || (whole && !isUnchanged())) walkWhole();
    else if (!whole) refresh();
    if (!page.patches && page !== walking) walkWhole();
  } catch (error) {
    page = null;
    if (error === TOO_LARGE) return { tooLarge: MAX_ELEMENTS };
    throw error;
  }
  const content = page.patches ? { patches: page.patches, reused: whole } : { ...wire(page.lines.done, page.controls), ...page.marks };
  const refreshes = (whole || !page.patches) && [...document.getElementsByTagName('meta')].find(meta => /^refresh$/i.test(meta.httpEquiv));
  page.patches = [];
  for (const el of suspects) suspected.add(el);
  return {
    id: DOCUMENT_ID, version: `${DOCUMENT_ID} ${++version}`, url: document.documentURI.startsWith('about:') ? document.documentURI : location.href,
    title: tidy(`${document.title}`), language: document.documentElement ? attr(document.documentElement, 'lang') : '', type: document.contentType, encoding: document.characterSet, ...content, refresh: refreshes ? refreshes.content : '',
    suspects: suspects.length, challenge: page.elements < LARGE_PAGE && !!document.querySelector(CHALLENGE_WIDGET), passwordNames: [...passwordNames],
  };
}
