// Where things are drawn, for a screenshot; and the addresses of pictures, for a download.

const pictureUrl = image => image.currentSrc || image.src;

const sourceOf = onControl(({ el }) => {
  const image = el.localName === 'img' ? el : !hasWords(el.textContent) && el.querySelector('img');
  const isLink = typeof el.href === 'string' && !/^(#|javascript:|$)/.test(attr(el, 'href'));
  return { url: isLink ? el.href : image && el.localName !== 'button' ? pictureUrl(image) : '' };
});

function picturesNamed({ words }) {
  const wanted = tidy(words).toLowerCase(), text = image => tidy(attr(image, 'alt') || attr(image, 'title')).toLowerCase();
  const same = [...document.images].filter(image => text(image) === wanted);
  return { urls: (same.length ? same : [...document.images].filter(image => text(image).includes(wanted))).map(pictureUrl) };
}

/** The box of each control that can be seen, and of each text. A password that is shown has null for its text. */
function boxes() {
  const sides = rect => [rect.left, rect.top, rect.right, rect.bottom], texts = [], range = document.createRange();
  const visit = node => {
    if (node.nodeType === 3 && node.data.trim()) {
      range.selectNodeContents(node);
      if (range.getClientRects().length) texts.push([node.data, sides(range.getBoundingClientRect())]);
    } else if (node.nodeType === 1 && NATIVE_FIELDS.has(node.localName)) {
      const shown = node.localName === 'select' ? [...node.selectedOptions].map(optionLabel).join(' ') : node.value;
      if (shown && node.type !== 'password' && node.getClientRects().length) texts.push([isPassword(node) || attr(node, 'autocomplete') === 'one-time-code' ? null : shown, sides(node.getBoundingClientRect())]);
    } else if (node.nodeType === 1) eachChild(node, visit);
  };
  visit(document.documentElement);
  const seen = page.controls.filter(control => freePoint(control).x !== undefined);
  return { texts, controls: seen.map(control => [control.id, sides(control.box.el.getBoundingClientRect())]), scroll: [view.scrollX, view.scrollY] };
}
