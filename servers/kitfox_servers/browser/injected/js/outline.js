// Describes every control for the agent's code, with more context than a view has room for.
const NAVIGATION_PARTS = /(^|[\s_-])(nav|navigation|tabs?|sidebar|menu-?bar|breadcrumbs?|pagination|pager)($|[\s_-])|[a-z](Nav|Tab)\b/i;
const ERROR_MARK = '[role=alert], [aria-invalid=true], [class*=error i], [class*=danger i], [class*=invalid i], [id*=error i]';
const OUTLINE_LINES = 3000;
const OUTLINE_CONTROLS = 2500;

const textsOf = box => page.lines.texts.slice(box.from, box.to).filter(hasWords);

/** The record that a control belongs to, or is. */
function recordOf(control) {
  const own = control.box, isWide = ({ role, box }) => role === 'clickable' && box.region !== 'navigation' && box.rect.width > 350 && box.rect.height < 200 && textsOf(box).length > 1;
  const card = [own.parent && own.parent.host, control].find(outer => outer && isWide(outer));
  if (card) return card.box;
  for (let box = own, depth = 0; box.parent && depth < 7 && box.el !== own.dialog; box = box.parent, depth++) {
    if (!isRepeated(box)) continue; // first, since a box further up may hold the whole page's texts
    const others = textsOf(box).length - (box === own ? 1 : textsOf(own).length);
    if (others > 0 || (box !== own && box.last - box.first > 1 && isRowBox(box) && textsOf(box).length)) return box;
  }
  return null;
}

/** The words that a person would take as a control's caption: of the smallest box around it that has others, the first and the two nearest. */
function captionOf(control) {
  const own = control.box, { texts } = page.lines;
  for (let box = own.parent, depth = 0; box && depth < 5 && box.to - box.from < 14; box = box.parent, depth++) {
    const peers = page.controls.slice(box.first, box.last), isTheirs = at => peers.some(peer => at >= peer.box.from && at < peer.box.to);
    if (peers.length > 12) break;
    const found = [];
    for (let at = box.from; at < box.to; at++) if (hasWords(texts[at]) && !isTheirs(at)) found.push({ at, text: texts[at] });
    const before = found.filter(({ at }) => at < own.from), near = before.length ? [...before.slice(0, -2).slice(0, 1), ...before.slice(-2)] : found.slice(0, 2);
    if (near.length) return near.map(({ text }) => text.slice(0, 120));
  }
  return [];
}

/** Whether it looks like a way to another place: a tab, or an entry of a navigation bar. */
function leadsElsewhere({ el, role, box, submits, field }) {
  if (field || submits || TOGGLES.has(role) || box.dialog) return false;
  if (role === 'tab' || el.matches('[data-route], [data-view], [data-tab], [data-section], [data-page], [aria-current]')) return true;
  return box.region === 'navigation' || [el, el.parentElement].some(part => part && NAVIGATION_PARTS.test(attr(part, 'class')));
}

/** A short line in bold or large type, which heads what follows although no markup says so. */
function isTitle(line) {
  if (!line.box || line.table || line.parts.length !== 1 || typeof line.parts[0] !== 'string' || line.parts[0].length > 50 || !/\p{L}/u.test(line.parts[0])) return false;
  return line.box.style.fontWeight >= 600 || line.box.style.textTransform === 'uppercase';
}

/** The title of the card that holds a record, such as a group of settings. */
function outerTitle(record) {
  const outer = record && record.parent && recordOf({ box: record.parent });
  return outer && outer.from < record.from ? textsOf(outer)[0].slice(0, 50) : '';
}

function menuItems(el) {
  let menu = closedMenu(el);
  if (!menu) return undefined;
  const worded = box => [...box.children].filter(item => hasWords(item.textContent));
  for (let lists; (lists = worded(menu).filter(item => worded(item).length > 2)).length === 1 || (lists = worded(menu)).length === 1; ) {
    if (!worded(lists[0]).length) break;
    [menu] = lists;
  }
  const firstWords = item => {
    const texts = document.createTreeWalker(item, 4);
    while (texts.nextNode()) if (/[\p{L}\p{N}]/u.test(texts.currentNode.data) && !/^[A-Z]{2}$/.test(tidy(texts.currentNode.data))) return tidy(texts.currentNode.data).slice(0, 80);
    return tidy(item.textContent);
  };
  return worded(menu).slice(0, 60).map(firstWords);
}

/** A badge, or a cell in a list's row, tells of a record and not of a form. */
function isRecordState(el) {
  const row = el.closest('tr'), next = row && (row.previousElementSibling || row.nextElementSibling);
  const isListed = next && row.children.length > 1 && next.children.length === row.children.length && row.textContent.length < 300;
  return /badge/i.test(attr(el, 'class')) || (isListed && !row.querySelector('input:not([type=checkbox], [type=hidden], [type=submit]), select, textarea'));
}

/** A message may have one that closes it. */
const hasButtons = el => el.querySelectorAll('button').length > +el.matches('[role=alert], [class*=alert i]');

function shownErrors() {
  const marks = [...document.querySelectorAll(ERROR_MARK)].filter(el => el.textContent.length < 300 && !el.closest(CONTROL_SELECTOR) && !hasButtons(el) && el.getClientRects().length && !isRecordState(el));
  const invalid = [...document.querySelectorAll('[aria-invalid=true]')], reasons = invalid.flatMap(el => attr(el, 'aria-errormessage').split(' ').map(id => document.getElementById(id)));
  const isError = el => /error|danger|invalid/i.test(`${attr(el, 'class')} ${/^h\d|section/.test(el.localName) ? '' : attr(el, 'id')}`) || (invalid.length && attr(el, 'role') === 'alert');
  return [...marks.filter(isError), ...reasons.filter(Boolean)].slice(0, 8).map(seenText).filter(hasWords);
}

/** Call it just after a snapshot of the whole page. */
function outline() {
  const sections = new Map(), records = new Map(), controls = {};
  let section = '', region = null;
  for (const line of page.lines.done.slice(0, OUTLINE_LINES)) {
    const own = line.box && (line.box.dialog || line.box.region);
    if (own !== region || line.heading) section = '';
    region = own;
    if (!line.heading && isTitle(line) && !recordOf({ box: line.box })) section = tidy(line.parts[0]);
    for (const part of line.parts) if (typeof part !== 'string') sections.set(part, section);
  }
  for (const control of page.controls.slice(0, OUTLINE_CONTROLS)) {
    const { el, box } = control, record = recordOf(control);
    if (record && !records.has(record)) records.set(record, { id: records.size + 1, text: textsOf(record).join(' | ').slice(0, 400), header: !!(record.row && record.row.header) });
    controls[control.id] = {
      record: record ? records.get(record).id : 0,
      is_record: !!record && (record === box || (control.role === 'clickable' && textsOf(box).length > 1)),
      caption: control.href ? [] : captionOf(control),
      section: outerTitle(record) || sections.get(control) || '',
      region: box.region,
      menu: control.href || control.field ? undefined : menuItems(el),
      leads: leadsElsewhere(control),
      is_next: /\bnext\b/.test(attr(el, 'rel')),
      name: control.role === 'radio' ? el.name || `${serial(box.parent.el)}` : '',
      hint: hasWords(control.label) ? tidy(control.field ? attr(el, 'placeholder') : tooltip(el)).slice(0, 80) : markupHint(control),
      look: attr(el, 'class').slice(0, 120),
    };
  }
  const dialogs = page.controls.filter(control => control.box.dialog), outside = page.controls.filter(control => !control.box.dialog && !control.latent);
  const blocked = [];
  for (let at = 0; dialogs.length && at < outside.length && blocked.length < 12; at++) { // the first ones may be scrolled away
    const point = freePoint(outside[at]);
    if (point.x !== undefined || point.blocker) blocked.push(point);
  }
  return { controls, records: [...records.values()], errors: shownErrors(), modal: blocked.length > 0 && blocked.every(point => point.x === undefined) };
}
