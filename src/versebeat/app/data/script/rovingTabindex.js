// Roving tabindex: rows of buttons form one tab stop, and the arrow keys move the focus among them.

const listButtons = (node) => [...node.querySelectorAll("button")];
const getCenterX = (node) => node.getBoundingClientRect().left + node.offsetWidth / 2;

function findInAdjacentRow(container, button, rowOffset) {
  const rows = [...container.children].filter((row) => row.querySelector("button"));
  const adjacentRow = rows[rows.findIndex((row) => row.contains(button)) + rowOffset];
  const getDistance = (other) => Math.abs(getCenterX(other) - getCenterX(button));
  return adjacentRow && listButtons(adjacentRow).sort((a, b) => getDistance(a) - getDistance(b))[0];
}

function findFocusTarget(container, button, key) {
  const buttons = listButtons(container);
  const rowButtons = listButtons([...container.children].find((row) => row.contains(button)));
  const targetsByKey = {
    ArrowLeft: () => buttons[buttons.indexOf(button) - 1],
    ArrowRight: () => buttons[buttons.indexOf(button) + 1],
    ArrowUp: () => findInAdjacentRow(container, button, -1),
    ArrowDown: () => findInAdjacentRow(container, button, 1),
    Home: () => rowButtons[0],
    End: () => rowButtons.at(-1),
  };
  return targetsByKey[key]?.();
}

/** Enable arrow keys in `container`, whose children are the rows. Each move calls `onMove(from, to, event)`. */
export function enableRovingTabindex(container, onMove = () => {}) {
  let tabStop = null;
  const updateTabStop = () => {
    const buttons = listButtons(container);
    tabStop = [document.activeElement, tabStop].find((button) => buttons.includes(button)) ?? buttons[0];
    for (const button of buttons) button.tabIndex = button === tabStop ? 0 : -1;
  };
  new MutationObserver(updateTabStop).observe(container, { childList: true, subtree: true });
  container.addEventListener("focusin", updateTabStop);
  container.addEventListener("keydown", (event) => {
    const next = event.target.matches("button") && !event.altKey && findFocusTarget(container, event.target, event.key);
    if (!next) return;
    event.preventDefault();
    next.focus();
    onMove(event.target, next, event);
  });
}
