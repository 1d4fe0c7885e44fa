// Reads tables as rows of cells, whether they are made of <table>, of ARIA roles, or of boxes that only line up.
const GRID_ROLES = setOf('grid table treegrid');
const CELL_SELECTOR = '[role=gridcell], [role=cell], [role=columnheader], [role=rowheader]';
const GRID_SELECTOR = 'table, [role=table], [role=grid], [role=treegrid]';

function isDataRow(el, role) {
  const cells = el.cells || el.children;
  if (cells.length < 2 && !(role === 'row' && el.querySelector(CELL_SELECTOR))) return false;
  return !el.querySelector('table, h1, h2, h3, iframe, p + p + p') && el.textContent.length < 4000;
}

const columnEdges = el => [...el.children].map(cell => Math.round(cell.getBoundingClientRect().left)).join();

/** A wide, flat box whose cells stand in the same columns as those of at least two boxes beside it. */
function linesUp(box) {
  const { el, parent, display } = box, count = el.childElementCount;
  if ((display !== 'flex' && display !== 'grid') || count < 3 || count > 30 || box.rect.height > 70 || box.rect.width < 300) return false;
  if (parent.edges === undefined) {
    const following = (row, left) => (row && left ? [row, ...following(row.nextElementSibling, left - 1)] : []);
    const near = [el, (parent.el.nextElementSibling || el).firstElementChild].map(first => following(first, 4).filter(row => row.childElementCount === count).map(columnEdges));
    const edges = columnEdges(el), matching = rows => rows.filter(other => other === edges).length;
    const isHead = parent.el.nextElementSibling && matching(near[1]) > 1;
    if (new Set(edges.split(',')).size === count && (matching(near[0]) > 2 || isHead || walking.lastEdges === edges)) parent.edges = edges;
    else if (near[0].length > 2) parent.edges = '';
  }
  if (parent.edges) walking.lastEdges = parent.edges;
  return !!parent.edges && (parent.edges === columnEdges(el) || parent.edges.split(',').length === count);
}

/** The number of columns of a CSS grid whose children are the short cells of a table, or 0. */
function flatColumns({ el, style, display }) {
  const count = el.childElementCount;
  if (display !== 'grid' || count < 6) return 0;
  const columns = style.gridTemplateColumns.replace(/\[.*?\]/g, '').trim().split(/\s+/).length, cells = [...el.children].slice(0, 2 * columns);
  if (columns < 2 || count % columns || count < 3 * columns || el.querySelector(':scope > :is(a, button, label, input, li, article), h1, h2, h3, h4, p + p')) return 0;
  const tops = cells.map(cell => cell.getBoundingClientRect());
  return tops.every((rect, at) => rect.height < 64 && Math.abs(rect.top - tops[at - (at % columns)].top) < 20) ? columns : 0;
}

function newRow(table, byMarkup) {
  if (!walking.spans.has(table)) walking.spans.set(table, { cells: [], rows: 0 });
  const state = walking.spans.get(table);
  return { table, spans: state.cells, column: 0, header: byMarkup || !state.rows, byMarkup, number: state.rows++ };
}

/** Make the box a row, if it is one. */
function beginRow(box, tag, role) {
  const { el } = box, byMarkup = tag === 'tr' || role === 'row';
  if (byMarkup ? !isDataRow(el, role) : !(box.display === 'table-row' ? isDataRow(el) : linesUp(box))) return;
  const edges = box.parent.edges;
  if (edges && !walking.byEdges.has(edges)) walking.byEdges.set(edges, box.parent.el);
  box.row = box.cellsOf = newRow(serial((byMarkup && el.closest(GRID_SELECTOR)) || (edges ? walking.byEdges.get(edges) : box.parent.el)), byMarkup);
}

/** Start a cell, and return the function that ends it. */
function beginCell(box) {
  const { el } = box, { lines } = walking, row = box.parent.cellsOf;
  if (!el.cells && el.firstElementChild && !el.matches(`td, th, ${CELL_SELECTOR}`) && el.querySelector(CELL_SELECTOR)) {
    box.cellsOf = row; // a wrapper around cells
    return null;
  }
  const fillSpanned = () => {
    for (let span; (span = row.spans[row.column]) && span.rows-- > 0; ) lines.push((row.column++ ? CELL : '') + span.text, box);
  };
  if (row.column) lines.close();
  fillSpanned();
  if (row.column) lines.push(CELL, box);
  else row.order = +attr(el, 'aria-colindex');
  const isHead = row.byMarkup ? el.localName === 'th' || attr(el, 'role') === 'columnheader' || el.closest('thead') : row.header && (box.style.fontWeight >= 600 || box.style.textTransform === 'uppercase' || /head|\bth\b/i.test(`${attr(el, 'class')} ${attr(box.parent.el, 'class')}`));
  if (!isHead && el.textContent.trim()) row.header = false;
  if (el.rowSpan > 1) row.spans[row.column] = { rows: el.rowSpan - 1, text: box.sight ? '' : tidy(el.innerText).slice(0, 80) };
  const width = Math.min(el.colSpan || +attr(el, 'aria-colspan') || 1, 50), texts = lines.texts.length, controls = walking.controls.length;
  row.column += width;
  if (row.number < 2) walking.cells.push(box);
  lines.unseen = '';
  return () => {
    if (!box.sight && lines.texts.length === texts && walking.controls.length === controls) lines.text(lines.unseen || cellPicture(el), box);
    const order = attr(el, 'aria-sort');
    if (order && order !== 'none') lines.push(` (sorted ${order})`, box);
    if (width > 1) lines.push(CELL.repeat(width - 1), box);
    if (!el.nextElementSibling) fillSpanned();
  };
}

/** A row's cells from left to right. Virtual grids add them in the order in which they were scrolled to. */
function cellsInOrder(el) {
  const cells = [...el.children];
  return cells.length > 1 && cells.every(cell => cell.hasAttribute('aria-colindex')) ? cells.sort((a, b) => attr(a, 'aria-colindex') - attr(b, 'aria-colindex')) : null;
}

function endRow({ el, row, position, rect }) {
  const index = el && (+attr(el, 'aria-rowindex') || (position === 'absolute' ? 1e6 + Math.round(rect.top) : 0));
  Object.assign(walking.lines.line, { table: row.table, header: row.header, index, order: row.order });
}

/** Say so if a pane or a grid has more columns than it has mounted. */
function noteColumns(box, isPane) {
  const { el } = box, { cells } = walking;
  if (!cells.length) return;
  const numbers = cells.map(cell => +attr(cell.el, 'aria-colindex')), mounted = new Set(numbers).size, total = +attr(el, 'aria-colcount');
  const start = box.rect.left - el.scrollLeft, isWide = isPane && el.scrollWidth > el.clientWidth + 50 && box.style.direction === 'ltr';
  const lacksRight = isWide && Math.max(...cells.map(cell => cell.rect.right)) < start + el.scrollWidth - 100;
  const lacksLeft = isWide && el.scrollLeft > 0 && Math.min(...cells.map(cell => cell.rect.left)) > start + 100;
  const count = numbers[0] && total > mounted ? `${mounted} of ${total} columns` : lacksLeft || lacksRight ? 'more columns' : '';
  if (!count) return;
  const way = lacksLeft === lacksRight ? 'left or right' : lacksLeft ? 'left' : 'right';
  walking.lines.done.push({ parts: [`(${count}; scroll ${way} for others)`], box });
  [box.whole, walking.cells] = [true, []];
}

/** Put a grid's rows as they show: sorted by their place, and whole where pinned columns stand apart in the markup. */
function arrangeGrid(box, start) {
  const { lines } = walking, own = lines.done.splice(start), table = serial(box.el);
  const rows = own.filter(line => line.table === table && line.index), merged = new Map();
  for (const line of rows.slice().sort((a, b) => a.index - b.index || a.order - b.order)) {
    if (merged.has(line.index)) merged.get(line.index).parts.push(CELL, ...line.parts);
    else merged.set(line.index, line);
  }
  for (const line of own) {
    if (line === rows[0]) lines.done.push(...merged.values());
    else if (!(line.table === table && line.index)) lines.done.push(line);
  }
  const total = +attr(box.el, 'aria-rowcount'), body = [...merged.values()].filter(line => !line.header), heads = merged.size - body.length;
  if (body.length && total > merged.size) {
    lines.done.push({ parts: [`(rows ${body[0].index - heads} to ${body[body.length - 1].index - heads} of ${total - heads}; scroll for others)`], box });
  }
}
