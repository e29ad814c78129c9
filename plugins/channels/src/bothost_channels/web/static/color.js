// Give an element the bot's colour, and black or white for what is written on it.
export function paint(element, color) {
  const [red, green, blue] = [1, 3, 5].map((at) => (parseInt(color.substr(at, 2), 16) / 255) ** 2.2);
  const isLight = 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18;
  element.style.setProperty("--accent", color);
  element.style.setProperty("--on-accent", isLight ? "#000" : "#fff");
}
