// The whole page for the readers: with what is folded away, with its pictures, and as a tree of its elements.
const LAZY_SOURCES = ['data-src', 'data-lazy-src', 'data-original', 'data-lazy'];
const NOT_IN_TREE = 'nav, [role=navigation], .pagination, .pager';

/** The address of an <img> or of a background, also where it has not been loaded yet. An icon has none. */
function pictureOf({ el, style, unfolded }, tag) {
  if (tag !== 'img' && !style.backgroundImage.startsWith('url(')) return '';
  const firstOf = name => attr(el, name).trim().split(/,?\s+/)[0], { width, height } = el.getBoundingClientRect();
  const lazy = [...LAZY_SOURCES.map(name => attr(el, name)), firstOf('data-srcset')].find(Boolean);
  if (!lazy && !unfolded && Math.max(width, height) < 24 && (tag !== 'img' || el.naturalWidth)) return '';
  const written = [lazy, ...(tag === 'img' ? [pictureUrl(el), firstOf('srcset')] : [/url\("(.*?)"\)/.exec(style.backgroundImage)[1]])];
  const source = written.find(it => it && !/^(data|blob):/.test(it) && URL.canParse(it, document.baseURI));
  return source && (tag === 'img' || !hasWords(el.textContent) || el.textContent.length < 40) ? new URL(source, document.baseURI).href : '';
}

/** Begin an element's node, [tag, classes, address, is inline, children], and note its picture. */
function beginNode(box, tag) {
  const { el } = box, { lines } = walking, outer = lines.node, url = box.sight ? '' : pictureOf(box, tag);
  if (url) walking.pictures.push({ text: tidy(attr(el, 'alt')), url, line: lines.done.length });
  box.depth = box.parent ? box.parent.depth + 1 : 0;
  if (!outer || el.ownerSVGElement || box.depth > 100) return;
  const isLeftOut = el.matches(NOT_IN_TREE) || box.style.textDecorationLine.includes('line-through');
  const href = tag === 'a' && /^https?:/.test(el.href) ? el.href : tag === 'img' ? url : '';
  lines.node = isLeftOut ? null : [tag, attr(el, 'class'), href, /^(inline|contents)/.test(box.display), url && tag !== 'img' ? [['img', '', url, true, []]] : []];
  if (lines.node) outer[4].push(lines.node);
}

/** Whether no code can add to the page. A script may have removed itself, so what it would leave behind counts too. */
function isStatic() {
  const code = 'script:not([type*=json]), iframe, frame, object, [onload], [onerror], [onscroll], [onwheel], meta[http-equiv=refresh i]';
  return HOOKED && !hasCallbacks && document.readyState !== 'loading' && !view.onscroll && !document.onscroll && !document.querySelector(code);
}

/** It leaves the last snapshot and its refs as they are. */
function reading({ tree }) {
  const root = tree ? ['', '', '', false, []] : null, { lines, controls, pictures } = walk(document.documentElement, null, '', { root });
  for (const { text, url, line, owner } of pictures) {
    const near = !owner && (lines.done[line] || lines.done[line - 1]);
    if (near) (near.pictures ||= []).push([text, url]);
  }
  for (const control of controls) control.id = control.index;
  const onward = document.querySelector('link[rel~=next]');
  return { id: DOCUMENT_ID, url: location.href, title: '', ...wire(lines.done, controls), tree: root && root[4][0], onward: onward ? onward.href : '', isStatic: isStatic() };
}
