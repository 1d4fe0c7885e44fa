// Puts into words what a page says by position or drawing: raised and struck text, formulas, numbering and icons.
const STRUCK = '[struck out: '; // reading/document.py knows this mark
const ICON_GLYPHS = /[\ue000-\uf8ff]|[\udb80-\udbff][\udc00-\udfff]/g;
const ICON_FONT = /icon|symbols|awesome|glyph/i;
const ICON_CLASS = /(?:^|\s)(?:fa|bi|mdi|lucide|glyphicon|octicon|ion|ti|ri|bx|pi|feather|icon|ico|ui-icon|ag-icon|codicon)[-_]([a-z][\w-]*)/g;
const ICON_STYLE = /^(solid|regular|light|brands|fw|xs|sm|md|lg|xl|small|large|\dx|spin|btn|button|only|wrap(per)?|container|left|right)$/;

/** Whether a word is drawn as a picture by an icon font. */
function isLigature(text, box) {
  if (text.length > 40 || box.el.firstElementChild || !/^\s*[a-z][a-z0-9_]+\s*$/.test(text)) return false;
  return ICON_FONT.test(box.style.fontFamily.split(',')[0]);
}

/** What an icon set calls the picture in an element, such as "trash" for `fa-trash`. */
function iconWord(el) {
  for (const node of [el, ...el.querySelectorAll('i, span, svg, use')].slice(0, 6)) {
    const named = [...attr(node, 'class').matchAll(ICON_CLASS)].map(match => match[1]).find(name => !ICON_STYLE.test(name));
    const sprite = node.localName === 'use' && (attr(node, 'href') || attr(node, 'xlink:href')).split('#')[1];
    const word = attr(node, 'data-icon').split(':').pop() || named || sprite;
    if (word) return tidy(word.replace(/^icon[-_]/, '').replace(/[-_]+/g, ' '));
  }
  return '';
}

/** The words for a picture that stands outside any control, or for a bar that shows an amount. */
function pictureText(el, tag, role) {
  if (tag === 'progress' || tag === 'meter' || role === 'progressbar' || role === 'meter') {
    const native = tag === 'progress' || tag === 'meter';
    if (!el.hasAttribute(native ? 'value' : 'aria-valuenow') || (!native && /\d/.test(el.textContent))) return '';
    const [value, least, most] = native ? [el.value, el.min || 0, el.max] : [+attr(el, 'aria-valuenow'), +attr(el, 'aria-valuemin'), +attr(el, 'aria-valuemax') || 100];
    const share = `${Math.round((100 * (value - least)) / (most - least || 1))}%`;
    return `${ariaName(el)} ${attr(el, 'aria-valuetext') || (most === 100 || most === 1 ? share : `${value} of ${most}`)}`;
  }
  if (tag !== 'svg' && role !== 'img') return '';
  const title = tag === 'svg' && el.querySelector(':scope > title');
  return attr(el, 'aria-hidden') === 'true' ? '' : ariaName(el) || (title ? title.textContent : '');
}

/** The words for a cell that shows only an icon or a bar. */
function cellPicture(el) {
  const drawn = [el, ...el.querySelectorAll('*')].slice(0, 8).filter(node => node.getClientRects().length);
  const named = drawn.map(node => attr(node, 'aria-label') || attr(node, 'title')).find(Boolean);
  const bar = drawn.slice(1).find(node => node.style && node.style.width.endsWith('%') && node.parentElement !== el);
  return tidy(named || (bar ? bar.style.width : '') || (drawn.length > 1 ? iconWord(el) : ''));
}

/** The text of a ::before or ::after. */
function generatedText(box, pseudo) {
  const style = styleOf(box.el, pseudo), { content } = style;
  if (content === 'none' || content === 'normal' || style.display === 'none' || style.visibility !== 'visible' || style.opacity < 0.05) return '';
  if (parseFloat(style.fontSize) < 3 || ICON_FONT.test(style.fontFamily.split(',')[0]) || (colour(style.color) || {}).alpha === 0) return '';
  let text = '';
  for (const [piece, quoted, name] of content.replace(/url\(".*?"\)|\s\/\s".*$/g, '').matchAll(/"((?:\\.|[^"\\])*)"|attr\(([\w-]+)[^)]*\)|counters?\([^)]*\)/g)) {
    if (name) text += attr(box.el, name);
    else if (piece[0] !== 'c') text += quoted.replace(/\\[0-9a-f]{1,6} ?/gi, ' ').replace(/\\(.)/g, '$1');
    else if (box.el.localName === 'li' && !box.pre) text += ordinalOf(box);
  }
  text = text.replace(ICON_GLYPHS, '');
  return /[\p{L}\p{N}\p{Sc}%✓✔✗✘★☆]/u.test(text) ? text.replace(/[\s\x00-\x1f]+/g, ' ') : '';
}

/** A list item's number. */
function ordinalOf(box) {
  const { el, parent } = box, list = parent.el;
  if (box.ordinal === undefined) {
    const first = list.hasAttribute('start') ? list.start : list.reversed ? list.querySelectorAll(':scope > li').length : 1;
    const next = parent.lastOrdinal === undefined ? first : parent.lastOrdinal + (list.reversed ? -1 : 1);
    parent.lastOrdinal = box.ordinal = el.hasAttribute('value') ? el.value : next;
  }
  return box.ordinal;
}

const NUMERALS = Object.entries({ m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 });
const roman = number => NUMERALS.reduce(([text, left], [sign, worth]) => [text + sign.repeat(Math.floor(left / worth)), left % worth], ['', number])[0];
const letters = number => (number > 0 ? letters(Math.floor((number - 1) / 26)) + String.fromCharCode(97 + ((number - 1) % 26)) : '');

function listMarker(box) {
  const kind = box.style.listStyleType;
  if (!/^(decimal|lower|upper)/.test(kind)) return '';
  const number = ordinalOf(box), mark = number < 1 ? `${number}` : /roman/.test(kind) ? roman(number) : /alpha|latin/.test(kind) ? letters(number) : `${number}`;
  return `${kind.startsWith('upper') ? mark.toUpperCase() : mark}. `;
}

const grouped = text => (/^([\p{L}\p{N}.]+|.)$/u.test(text) ? text : `(${text})`);

/** MathML on one line. */
function formula(el) {
  const tag = el.localName;
  if (tag.startsWith('annotation') || tag === 'mphantom') return '';
  if (!el.firstElementChild) return tag === 'mspace' ? ' ' : tidy(el.textContent).replace(/[\u2061-\u2064]/g, '');
  const parts = [...el.children].map(formula), [a, b, c] = parts.map(grouped);
  if (tag === 'mfrac') return (el.previousElementSibling || {}).localName === 'mn' ? ` ${a}/${b}` : el.parentElement.childElementCount > 1 ? `(${a}/${b})` : `${a}/${b}`;
  if (tag === 'msqrt') return `√(${parts.join('')})`;
  if (tag === 'mroot') return `${a}^(1/${b})`;
  if (tag === 'msup' || tag === 'mover') return `${/^\(.*\)$/.test(parts[0]) ? parts[0] : a}^${b} `;
  if (tag === 'msub' || tag === 'munder') return `${a}_${b} `;
  if (tag === 'msubsup' || tag === 'munderover') return `${a}_${b}^${c} `;
  return tidy(tag === 'mtable' ? `[${parts.join('; ')}]` : parts.join(tag === 'mtr' ? ', ' : ''));
}

const AMOUNT_BEFORE = /\p{Sc}\s?\d[\d.,' ]*$/u;

/** "sup", "sub" or nothing. Shops raise cents with plain styles, so small digits after large ones count too. */
function scriptOf(box, tag, before) {
  if (tag === 'sup' || tag === 'sub') return tag;
  if (!/\d[.,]?\s?$/.test(before.text) || box.el.firstElementChild || box.el.textContent.length > 4 || !/^\s*[-−+]?\d/.test(box.el.textContent)) return '';
  const align = box.style.verticalAlign;
  if (align === 'super' || align === 'sub') return align === 'sub' ? 'sub' : 'sup';
  const isSmaller = before.box && parseFloat(box.style.fontSize) < 0.8 * parseFloat(before.box.style.fontSize);
  if (!isSmaller || (/\s$/.test(before.text) && !AMOUNT_BEFORE.test(before.text))) return '';
  return box.rect.bottom <= before.box.rect.bottom + 1 ? 'sup' : 'sub';
}

/** What goes before and after raised or lowered text, so that it does not run into its neighbours. */
function scriptMarks(el, script, before) {
  const own = tidy(el.textContent), after = el.nextSibling ? el.nextSibling.textContent : '', isNote = !!el.querySelector('a') || !!el.closest('a[href^="#"]');
  if (script === 'sup' && !isNote && /^\d\d$/.test(own) && (AMOUNT_BEFORE.test(before) || (/\d$/.test(before) && /^\s?\p{Sc}/u.test(after)))) {
    return [/[.,]\s?$/.test(before) ? '' : /\d\.\d{3}\s?$/.test(before) ? ',' : '.', '']; // cents
  }
  if (!/^[-−+]?[\p{L}\p{N}]/u.test(own) || /^(st|nd|rd|th|er|re|e|ème|o|a|TM)$/.test(own) || !/\S$/.test(before)) return null;
  if (isNote) return ['[note ', ']'];
  if (script === 'sub' && !/\d$/.test(before) && !/^\d/.test(after)) return null; // CO2 reads well as it is
  const sign = script === 'sup' ? '^' : '_';
  return /^[-−+]?[\p{L}\p{N}]+$/u.test(own) && !/^[\p{L}\p{N}]/u.test(after) ? [sign, ''] : [`${sign}(`, ')'];
}
