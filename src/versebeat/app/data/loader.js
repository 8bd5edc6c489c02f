/**
 * Import and start the modules of `script/`. `sources` maps each file name to its source text, and
 * `chat` describes the server's chat model, or is null.
 *
 * Gradio runs one script per component and serves none of its files, so each module gets a blob URL, and its
 * relative imports are rewritten to those URLs.
 */
// biome-ignore lint/correctness/noUnusedVariables: page.py appends the call.
async function loadModules(sources, server, chat) {
  const moduleUrls = new Map();

  function getModuleUrl(fileName) {
    if (!moduleUrls.has(fileName)) {
      const source = sources[fileName].replace(/"\.\/([\w-]+\.js)";$/gm, (_, name) => `"${getModuleUrl(name)}";`);
      const blob = new Blob([source, `\n//# sourceURL=versebeat/${fileName}`], { type: "text/javascript" });
      moduleUrls.set(fileName, URL.createObjectURL(blob));
    }
    return moduleUrls.get(fileName);
  }

  const { startApp } = await import(getModuleUrl("main.js"));
  await startApp(server, chat);
}
