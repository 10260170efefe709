// Draws a refresh's scene, and the gaze and windows over it. Positions are degrees, with y up.
"use strict";

const GAZE = "#ffe14d", LEADS_ON = "#2ee6a8", FAILS = "#ff6a3d", AREA = "#7cc9f7";
const TRAIL = 300; // ms
const RADIAN = Math.PI / 180;

const css = (levels) => `rgb(${levels})`;

// Gives a canvas as many pixels as it covers, and returns its context, in CSS pixels.
function fitted(canvas, heightByWidth) {
  const width = canvas.clientWidth, height = Math.round(width * heightByWidth), ratio = devicePixelRatio;
  canvas.width = Math.round(width * ratio);
  canvas.height = Math.round(height * ratio);
  const pen = canvas.getContext("2d");
  pen.scale(ratio, ratio);
  return Object.assign(pen, { width, height });
}

class Stage {
  constructor(canvas, screen) {
    this.pen = fitted(canvas, screen.height / screen.width);
    this.depth = (this.pen.width * screen.distance) / screen.width;
  }

  offset(angle) {
    return this.depth * Math.tan(Math.max(-89, Math.min(89, angle)) * RADIAN);
  }

  pixel(x, y) {
    return [this.pen.width / 2 + this.offset(x), this.pen.height / 2 - this.offset(y)];
  }

  // Lets `draw` work in degrees about a figure's centre, y down. As on the screen, its size subtends the right angle.
  placed(x, y, width, height, rotation, draw) {
    const cos = Math.abs(Math.cos(rotation * RADIAN)), sin = Math.abs(Math.sin(rotation * RADIAN));
    const scale = (at, size) => (this.offset(at + size / 2) - this.offset(at - size / 2)) / size;
    this.pen.save();
    this.pen.translate(...this.pixel(x, y));
    this.pen.scale(scale(x, width * cos + height * sin || 1e-6), scale(y, width * sin + height * cos || 1e-6));
    this.pen.rotate(-rotation * RADIAN);
    draw(this.pen);
    this.pen.restore();
  }

  scene(attempt, refresh) {
    const { pen } = this, [background, items] = attempt.scenes?.[attempt.sceneAt[refresh]] ?? [[64, 64, 64], []];
    pen.fillStyle = css(background);
    pen.fillRect(0, 0, pen.width, pen.height);
    for (const [number, x, y, rotation, opacity, arrangement] of items) {
      const shape = attempt.shapes[number];
      pen.globalAlpha = opacity;
      if (shape.colour) pen.fillStyle = css(shape.colour);
      if (shape.kind === "aperture") this.aperture(shape, x, y);
      else if (shape.kind === "dots") this.dots(shape, x, y, rotation, arrangement);
      else if (shape.kind in PAINTERS) {
        const size = shape.extent ?? [shape.width, shape.height];
        this.placed(x, y, ...size, rotation, () => PAINTERS[shape.kind](pen, shape));
      }
    }
  }

  aperture(shape, x, y) {
    const { pen } = this;
    pen.beginPath();
    pen.rect(0, 0, pen.width, pen.height);
    this.placed(x, y, shape.width, shape.width, 0, () => outline(pen, shape.width, shape.width, true));
    pen.fill("evenodd");
  }

  dots(shape, x, y, rotation, arrangement) {
    const { pen } = this, cos = Math.cos(rotation * RADIAN), sin = Math.sin(rotation * RADIAN), size = shape.dot_size;
    pen.beginPath();
    shape.x.forEach((track, dot) => {
      const along = track[arrangement], up = shape.y[dot][arrangement];
      this.placed(x + along * cos - up * sin, y + along * sin + up * cos, size, size, 0, () => outline(pen, size, size, true));
    });
    pen.fill();
  }

  marks(attempt, refresh, time) {
    const items = attempt.scenes?.[attempt.sceneAt[refresh]]?.[1] ?? [];
    for (const [number, x, y, rotation, , extra] of items) {
      const shape = attempt.shapes[number];
      if (extra === -1) this.window(x, y, shape.width, shape.height, rotation, false, AREA, [6, 4]);
      if (shape.kind === "beep") this.label(`\u266a ${Math.round(shape.frequency)} Hz`, 20, AREA);
    }
    for (const [kind, fails, ...place] of attempt.windows?.[attempt.windowsAt[refresh]] ?? []) {
      this.window(...place, fails ? FAILS : LEADS_ON, kind === "saccade" ? [2, 4] : []);
    }
    this.mouse(attempt, time);
    this.gaze(attempt, time);
  }

  window(x, y, width, height, rotation, round, colour, dashes) {
    this.pen.beginPath();
    this.placed(x, y, width, height, rotation, (pen) => outline(pen, width, height, round));
    this.stroke(colour, dashes);
  }

  mouse(attempt, time) {
    const event = attempt.inputs.findLast(([at, kind]) => at <= time && kind !== "key");
    if (!event) return;
    const { pen } = this, [x, y] = this.pixel(event[3], event[4]);
    pen.beginPath();
    for (const [across, up] of [[6, 0], [0, 6]]) {
      pen.moveTo(x - across, y - up);
      pen.lineTo(x + across, y + up);
    }
    this.stroke(AREA);
  }

  gaze(attempt, time) {
    const { pen } = this, last = attempt.sampleAt(time);
    pen.beginPath();
    for (let i = Math.max(0, lastAtOrBefore(attempt.time, time - TRAIL)); i <= lastAtOrBefore(attempt.time, time); i++) {
      pen[attempt.joined[i] ? "lineTo" : "moveTo"](...this.pixel(attempt.x[i], attempt.y[i]));
    }
    this.stroke(GAZE);
    if (last === null) return attempt.time.length && this.label("no gaze", pen.height - 10, GAZE);
    pen.beginPath();
    pen.arc(...this.pixel(attempt.x[last], attempt.y[last]), 5, 0, 2 * Math.PI);
    this.stroke(GAZE);
  }

  // With a dark edge, so that it shows on any background.
  stroke(colour, dashes = []) {
    const { pen } = this;
    pen.setLineDash(dashes);
    pen.lineJoin = "round";
    for ([pen.strokeStyle, pen.lineWidth] of [["#0009", 3], [colour, 1.5]]) pen.stroke();
  }

  label(text, y, colour) {
    const { pen } = this;
    pen.setLineDash([]);
    Object.assign(pen, { font: "14px system-ui", strokeStyle: "#000", lineWidth: 3, fillStyle: colour });
    pen.strokeText(text, 10, y);
    pen.fillText(text, 10, y);
  }
}

function outline(pen, width, height, round) {
  if (width <= 0 || height <= 0) return;
  if (!round) return pen.rect(-width / 2, -height / 2, width, height);
  pen.moveTo(width / 2, 0);
  pen.arc(0, 0, width / 2, 0, 2 * Math.PI);
}

function box(pen, shape) {
  const round = shape.kind === "circle", inset = 2 * shape.line_width;
  pen.beginPath();
  outline(pen, shape.width, shape.height, round);
  if (shape.fill) {
    pen.fillStyle = css(shape.fill);
    pen.fill();
  }
  if (shape.outline) {
    outline(pen, shape.width - inset, shape.height - inset, round);
    pen.fillStyle = css(shape.outline);
    pen.fill("evenodd");
  }
}

function stamp(pen, shape, image = shape.bitmap) {
  pen.drawImage(image, -shape.width / 2, -shape.height / 2, shape.width, shape.height);
}

let lastGabor = {};

// Worked out in light, and then encoded as sRGB.
function gaborImage(shape) {
  if (lastGabor.shape === shape) return lastGabor.canvas;
  const side = Math.round(Math.min(512, Math.max(128, 8 * shape.frequency * shape.width)));
  const image = new ImageData(side, side), level = (light) => 255 * (light <= 0.0031308 ? 12.92 * light : 1.055 * light ** (1 / 2.4) - 0.055);
  for (let i = 0; i < side * side; i++) {
    const x = (((i % side) + 0.5) / side - 0.5) * shape.width, y = ((Math.floor(i / side) + 0.5) / side - 0.5) * shape.width;
    const stripes = Math.cos(2 * Math.PI * shape.frequency * x + shape.phase * RADIAN);
    const gain = 1 + shape.contrast * stripes * Math.exp(-(x * x + y * y) / (2 * shape.sigma ** 2));
    for (let channel = 0; channel < 3; channel++) image.data[4 * i + channel] = level(shape.light[channel] * gain);
    image.data[4 * i + 3] = Math.hypot(x, y) <= shape.width / 2 ? 255 : 0;
  }
  const canvas = new OffscreenCanvas(side, side);
  canvas.getContext("2d").putImageData(image, 0, 0);
  lastGabor = { shape, canvas };
  return canvas;
}

const PAINTERS = {
  rectangle: box,
  circle: box,
  noise: stamp,
  picture: stamp,
  gabor: (pen, shape) => stamp(pen, shape, gaborImage(shape)),
  cross(pen, shape) {
    pen.beginPath();
    outline(pen, shape.width, shape.line_width);
    outline(pen, shape.line_width, shape.height);
    pen.fill();
  },
  polygon(pen, shape) {
    pen.beginPath();
    for (const [x, y] of shape.points) pen.lineTo(x, -y);
    pen.fillStyle = css(shape.fill);
    pen.fill();
  },
  text(pen, shape) {
    // Browsers round small fonts, so it is set large and scaled down.
    pen.scale(shape.height / 100, shape.height / 100);
    Object.assign(pen, { font: '100px "DejaVu Sans", Verdana, sans-serif', fontKerning: "none", textAlign: "center" });
    shape.lines.forEach((line, number) => pen.fillText(line, 0, 100 * shape.spacing * (number - (shape.lines.length - 1) / 2) + 35));
  },
};
