// Describes whatever a reader cannot see whole without scrolling sideways, for `hidden_content`.
() => {
  const NUMBER = /(?<![\w.-])\d[\d,.]*\d%?(?![\w-])/g;
  const found = [];
  const report = (fault, element) => found.push(`${fault}: ${element.outerHTML.slice(0, 160)}`);

  const forScreenReaders = (element) =>
    element !== null &&
    (getComputedStyle(element).clipPath === "inset(50%)" || forScreenReaders(element.parentElement));

  // With a pointer, a tooltip gives the whole of a text that ends in an ellipsis.
  const hasTooltip = (element) =>
    innerWidth >= 960 && getComputedStyle(element).textOverflow === "ellipsis" && element.closest("[title]");

  function breaksANumber(cell) {
    const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      for (const match of texts.currentNode.data.matchAll(NUMBER)) {
        const range = new Range();
        range.setStart(texts.currentNode, match.index);
        range.setEnd(texts.currentNode, match.index + match[0].length);
        if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) return true;
      }
    }
    return false;
  }

  const closed = [...document.querySelectorAll("details:not([open], .menu)")];
  for (const details of closed) details.open = true;

  for (const element of document.querySelectorAll("html, body *:not(svg *, input, select)")) {
    const isCell = element.matches("td, tbody th") && element.textContent.trim() !== "";
    if (!element.checkVisibility()) {
      if (isCell && element.closest("table").checkVisibility()) report("not shown", element);
      continue;
    }
    const isCutBelow = ["hidden", "clip"].includes(getComputedStyle(element).overflowY);
    const tooWide = element.clientWidth > 0 && element.scrollWidth > element.clientWidth + 1;
    const tooTall = isCutBelow && element.scrollHeight > element.clientHeight + 1;
    if ((tooWide || tooTall) && !forScreenReaders(element) && !hasTooltip(element)) {
      report(tooWide ? `${element.scrollWidth} px in a box of ${element.clientWidth}` : "cut off below", element);
    }
    if (isCell && breaksANumber(element)) report("a number breaks", element);
  }

  for (const details of closed) details.open = false;
  return found;
}
