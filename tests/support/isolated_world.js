// Makes stock Firefox behave as Camoufox does. Load it into Playwright's driver:
//   NODE_OPTIONS="--require $PWD/tests/support/isolated_world.js" KITFOX_BROWSER__ENGINE=firefox kitfox ...
// `evaluate` then runs in a sandbox with an Xray view of the page, `window` is that sandbox, no script is
// preloaded, and the PDF viewer is on.
const Module = require('module');

const PATCHES = [
  ['type: BrowsingContext.CreateType.Window', 'type: BrowsingContext.CreateType.Tab'], // only for speed
  [
    `const delegate = new BidiExecutionContext(this._session, realmInfo);
        const context2`,
    `const delegate = new BidiExecutionContext(this._session, { ...realmInfo, sandbox: 'camoufox' });
        const evaluateHandle = delegate.rawEvaluateHandle.bind(delegate);
        const alias = "Object.defineProperty(globalThis, 'window', { value: globalThis, configurable: true });";
        delegate.rawEvaluateHandle = (context, code) => evaluateHandle(context, alias + code);
        const context2`,
  ],
  ['functionDeclaration: `() => { return ${initScript.source} }`,\n          userContexts', 'functionDeclaration: "() => {}", userContexts'],
  ['preferences: options.firefoxUserPrefs || {}', 'preferences: { ...options.firefoxUserPrefs, "pdfjs.disabled": false }'],
];

const compile = Module.prototype._compile;
Module.prototype._compile = function (source, file, ...rest) {
  for (const [old, patched] of file.endsWith('coreBundle.js') ? PATCHES : []) {
    if (!source.includes(old)) throw new Error(`This Playwright has no ${old}. Update ${__filename}.`);
    source = source.replaceAll(old, () => patched);
  }
  return compile.call(this, source, file, ...rest);
};
