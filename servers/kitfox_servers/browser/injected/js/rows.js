// What counts as one of a list's rows, and what the lines of one share.
const ROW_TAGS = setOf('tr li article');

const isRowBox = box => !!box.row || ROW_TAGS.has(box.el.localName) || /^(row|listitem|article)$/.test(attr(box.el, 'role'));

/** A row by its markup, or a box with a neighbour of its kind. */
function isAlike(box) {
  const { el } = box, kind = el.classList[0];
  if (isRowBox(box)) return true;
  const alike = other => other && other.localName === el.localName && other.classList[0] === kind;
  if (!kind || el.querySelector('h1')) return false;
  return alike(el.previousElementSibling) || alike(el.nextElementSibling) || (/(^|[_-])(item|row|card)$/.test(kind) && el.parentElement.childElementCount < 3 && el.getAttributeNames().some(name => RECORD_KEY.test(name)));
}

/** One of a series of like boxes that has the size of a table's row or a card. */
function isRepeated(box) {
  const { el } = box;
  if (box.inLine || !box.parent || box.parent.cellsOf || box.region === 'navigation' || el.localName === 'label' || el.localName === 'fieldset') return false;
  return box.rect.width >= 150 && box.rect.height <= 420 && box.to - box.from <= 40 && isAlike(box) && (isRowBox(box) || !el.querySelector('h2'));
}

/** The nearest row that the walk has left, of those around a box. */
function rowAround(box) {
  for (let depth = 0; box.parent && box.to >= 0 && depth < 7; box = box.parent, depth++) if (isRepeated(box) || (isRowBox(box) && box.region !== 'navigation' && box.to - box.from <= 40)) return box;
  return null;
}

/** How a row stands out from its neighbours. */
function emphasisOf({ el, row, style }) {
  if (/(^|[\s_-])unread/i.test(attr(el, 'class'))) return 'unread';
  const other = el.nextElementSibling || el.previousElementSibling, before = el.previousElementSibling;
  const isPlain = peer => peer && peer.localName === el.localName && peer.className !== el.className && styleOf(peer).fontWeight < 600;
  return style.fontWeight >= 600 && !(row && row.header) && (isPlain(other) || isPlain(before)) ? 'bold' : '';
}

/** Call it when the walk leaves a block. Its lines then stay together, and a patch takes all of it. */
function markRow(box) {
  const { done } = walking.lines, first = done[box.lineFrom], isTall = box.lineTo - box.lineFrom > 1;
  const emphasis = box.lineTo > box.lineFrom && box.el.className && emphasisOf(box);
  if (!(isTall || emphasis) || !(isRepeated(box) || (isTall && box.parent && box.to - box.from <= 12 && box.region !== 'navigation' && isAlike(box)))) return;
  if (emphasis && (emphasis === 'unread' || isRowBox(box))) first.mark = emphasis;
  if (!isTall || done.slice(box.lineFrom, box.lineTo).some(line => line.table || line.frame)) return;
  for (let at = box.lineFrom + 1; at < box.lineTo; at++) done[at].continues = true;
  box.whole = true;
}

/** Give the pictures in a row to each of its lines. An inner box may have taken the row's only ones. */
function sharePictures(box, from) {
  const own = walking.pictures.slice(from), free = own.filter(picture => !picture.owner), lines = walking.lines.done.slice(box.lineFrom, box.lineTo);
  const shared = free.length ? free : own.every(picture => picture.owner === own[0].owner) ? own : [];
  const next = box.el.nextElementSibling || box.el.previousElementSibling;
  if (!shared.length || !lines.length || !box.parent || box.to - box.from > 60) return;
  if (!(isAlike(box) || (next && next.localName === box.el.localName && !box.el.className && next.querySelector('img')))) return;
  for (const picture of shared) picture.owner = box;
  for (const line of lines) line.pictures ||= shared.map(({ text, url }) => [text, url]);
}
