// A rating that is drawn as a row of stars, of which some are lit or which is filled to a width.
const RATING_CLASS = /star(?!t)|rating/i;
const STARS = /^\s*[★☆✩✭✮⭐\uf005\uf006]/;

function mayBeRating(el) {
  const first = el.firstElementChild;
  if (RATING_CLASS.test(attr(el, 'class'))) return true;
  return !!first && (el.childElementCount > 2 || STARS.test(el.firstChild.data || '') || !first.firstElementChild) && (STARS.test((first.firstChild || {}).data || '') || (el.childElementCount === 5 && RATING_CLASS.test(attr(first, 'class'))));
}

/** What tells a lit star from an unlit one. */
function starLook(el, glyph) {
  const inner = el.querySelector('path, polygon, use') || el, style = styleOf(inner), before = styleOf(el, '::before');
  const ink = inner.ownerSVGElement ? style.fill : before.content === 'none' ? style.color : before.color;
  const name = `${attr(el, 'class')} ${attr(el, 'src')} ${attr(inner, 'href')}`;
  return { ink, name, glyph, key: [ink, glyph, before.content, style.fontWeight, styleOf(el).opacity, style.backgroundImage, style.backgroundPosition, style.backgroundColor, attr(el, 'src'), attr(inner, 'href'), attr(inner, 'd')].join() };
}

function isUnlit({ ink, name, glyph }) {
  const { r, g, b } = colour(ink) || {};
  return /[☆✩]/.test(glyph) || /empty|outline|border|-o\b|\bfar\b|\boff\b/.test(name) || ink === 'none' || (Math.max(r, g, b) - Math.min(r, g, b) < 30 && r > 120);
}

function starsIn(el) {
  const stars = [];
  eachChild(el, node => {
    if (node.nodeType === 3) stars.push(...[...node.data.replace(/\s/g, '')].map(glyph => starLook(el, glyph)));
    else if (node.nodeType === 1) stars.push(...(node.textContent.trim() || (node.childElementCount > 2 && node.localName !== 'svg') ? starsIn(node) : [starLook(node, '')]));
  });
  return stars;
}

/** Its words, or nothing if it is no rating, has words of its own, or can be set. */
function ratingText({ el, rect }) {
  if (el.childElementCount > 10 || rect.width < 30 || rect.width > 2000 || rect.height > 70 || hasWords(el.textContent) || el.querySelector(CONTROL_SELECTOR) || [...el.children].some(handlesClicks)) return '';
  const named = ariaName(el) || tooltip(el);
  if (/\d/.test(named)) return named;
  const score = value => `${Math.round(value * 10) / 10} of 5 stars`;
  const fill = [...el.querySelectorAll('*')].find(inner => inner.style && inner.style.width && inner.parentElement.childElementCount < 3);
  if (fill) return score((5 * fill.getBoundingClientRect().width) / fill.parentElement.getBoundingClientRect().width);
  const stars = starsIn(el), given = attr(el, 'data-rating') || attr(el, 'data-score') || (/--(?:rating|score|value):\s*([\d.]+)\s*(;|$)/.exec(attr(el, 'style')) || [])[1];
  if (given && +given <= 5) return score(+given);
  if (stars.length < 3 || stars.length > 10 || !stars.every(star => !star.glyph || STARS.test(star.glyph))) return '';
  const whole = stars.filter(star => !/half/.test(star.name)), end = whole.findIndex(star => star.key !== whole[0].key);
  const lit = end > 0 ? end : whole.length && !isUnlit(whole[0]) ? whole.length : 0;
  return end < 0 && lit && stars.length !== 5 && stars.length !== 10 ? `${lit + (stars.length - whole.length) / 2} stars` : `${lit + (stars.length - whole.length) / 2} of ${stars.length} stars`;
}
