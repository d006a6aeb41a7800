{
  const SVG = "http://www.w3.org/2000/svg";
  const MARGIN = 6;
  const PIXELS_PER_POINT = 3;
  const FONT = "DejaVu Sans, Arial, sans-serif";
  const ruler = document.createElement("canvas").getContext("2d");

  const wrap = (text, font, width) => {
    ruler.font = font;
    const lines = [];
    for (const word of text.split(/\s+/).filter(Boolean)) {
      const longer = `${lines.at(-1)} ${word}`;
      if (lines.length && ruler.measureText(longer).width <= width) lines[lines.length - 1] = longer;
      else lines.push(word);
    }
    return lines;
  };

  // A file travels without the page, so it takes along its heading and what it applies to.
  const captioned = (figure) => {
    const encoded = atob(figure.querySelector("img").src.split(",")[1]);
    const source = new TextDecoder().decode(Uint8Array.from(encoded, (each) => each.charCodeAt(0)));
    const svg = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
    const [, , width, height] = svg.getAttribute("viewBox").split(" ").map(Number);
    const element = (name, attributes) => {
      const made = document.createElementNS(SVG, name);
      for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
      return made;
    };
    const write = (lines, top, size, style) =>
      lines.forEach((line, place) => {
        const at = { x: MARGIN, y: top + 1.35 * size * (place + 1), "font-size": size };
        svg.appendChild(element("text", { ...at, "font-family": FONT, ...style })).textContent = line;
      });
    const words = (selector, within) =>
      all(selector, within).map((each) => {
        const copy = each.cloneNode(true);
        for (const other of all(".if-narrow", copy)) other.remove();
        return copy.textContent;
      });
    const room = width - 2 * MARGIN;
    const heading = wrap(words(".heading, .extent.if-wide", figure).join(": "), `bold 11px ${FONT}`, room);
    const notesFor = all("[data-with-figures]").filter((each) => source.includes(each.dataset.withFigures));
    const said = [...words("figcaption p", figure), ...notesFor.map((each) => each.textContent)];
    const notes = wrap(said.join(" "), `7.5px ${FONT}`, room);
    const above = MARGIN + 15 * heading.length;
    const whole = above + height + 10.2 * notes.length + MARGIN;
    write(heading, -above, 11, { fill: "#1c2733", "font-weight": "bold" });
    write(notes, height, 7.5, { fill: "#5a6775" });
    svg.prepend(element("rect", { y: -above, width, height: whole, fill: "#fff" }));
    svg.setAttribute("viewBox", `0 ${-above} ${width} ${whole}`);
    svg.setAttribute("height", `${whole}pt`);
    const text = encodeURIComponent(new XMLSerializer().serializeToString(svg));
    return { url: `data:image/svg+xml;charset=utf-8,${text}`, width, height: whole };
  };

  const asPng = async ({ url, width, height }) => {
    const image = Object.assign(new Image(), { src: url });
    await image.decode();
    const size = { width: PIXELS_PER_POINT * width, height: PIXELS_PER_POINT * height };
    const canvas = Object.assign(document.createElement("canvas"), size);
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    return canvas.toDataURL();
  };

  for (const button of all("figure button")) {
    button.addEventListener("click", async () => {
      const figure = button.closest("figure");
      const drawing = captioned(figure);
      const href = button.value === "png" ? await asPng(drawing) : drawing.url;
      const download = fileName(`${figure.id.replace("figure-", "")}.${button.value}`);
      Object.assign(document.createElement("a"), { href, download }).click();
    });
  }
}
