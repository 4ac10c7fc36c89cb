// Uses the gallery in a real browser, as a visitor would. `.ci/browser` runs it.

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { after, before, test } = require("node:test");
const { chromium } = require("playwright-core");

const { SITE, CHROMIUM } = process.env;
const DESKTOP = { viewport: { width: 1280, height: 720 } };
const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
// Where the tumbling box has its controls.
const [PAUSE, RESET, WIDTH] = [[37, 483], [167, 483], [175, 177]];

let browser, address;
/** How the server sends the program. */
let send;

// The site is below a folder, as it may be on a shared host.
const server = http.createServer((request, response) => {
  const file = path.join(SITE, new URL(request.url, address).pathname.replace(/^\/some\/folder/, ""));
  if (!fs.existsSync(file)) return response.writeHead(404).end();
  response.setHeader("Content-Type", TYPES[path.extname(file)] ?? "application/octet-stream");
  const bytes = fs.readFileSync(file);
  send && file.endsWith(".bin") ? send(response, bytes) : response.end(bytes);
});

before(async () => {
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  address = `http://127.0.0.1:${server.address().port}/some/folder/`;
  browser = await launch("--use-angle=swiftshader", "--enable-unsafe-swiftshader");
});

after(async () => {
  await browser.close();
  server.closeAllConnections();
  server.close();
});

function launch(...args) {
  return chromium.launch({ executablePath: CHROMIUM, args });
}

async function visit(t, link, screen = DESKTOP, within = browser) {
  const page = await within.newPage(screen);
  t.after(() => page.close());
  page.setDefaultTimeout(120_000);
  page.problems = [];
  page.on("console", (line) => /ERROR|panicked|WARN.*bevy_tumble/.test(line.text()) && page.problems.push(line.text()));
  await page.goto(address + link);
  return page;
}

/** A frame may take seconds in software, so this counts them. */
function frames(page, count = 4) {
  return page.evaluate(async (count) => {
    while (count--) await new Promise(requestAnimationFrame);
  }, count);
}

/** The red, green and blue of each pixel in `[x, y, width, height]`. */
async function pixels(page, [x, y, width, height]) {
  await frames(page);
  const input = await page.screenshot({ clip: { x, y, width, height } });
  const bytes = execFileSync("convert", ["png:-", "-depth", "8", "rgb:-"], { input, maxBuffer: 1e8 });
  return Array.from({ length: bytes.length / 3 }, (_, index) => bytes.subarray(3 * index, 3 * index + 3));
}

/** How many pixels are brighter than the sky, the floor and a panel. */
async function bright(page, area) {
  return (await pixels(page, area)).filter((color) => Math.max(...color) > 110).length;
}

function differing(before, after) {
  return before.filter((color, index) => !color.equals(after[index])).length;
}

async function play(t, name, screen, scene = [340, 60, 600, 600]) {
  const page = await visit(t, `play.html?${name}`, screen);
  await page.locator("#status").waitFor({ state: "hidden" });
  for (let tries = 0; (await bright(page, scene)) < 300; tries++) assert(tries < 30, `${name} drew nothing`);
  return page;
}

/** A press that lasted a slow frame would not count as a click. */
async function click(page, x, y) {
  await page.mouse.move(x, y);
  await frames(page);
  await page.mouse.click(x, y);
  await frames(page);
}

/** Puts fingers at each list of points in turn, and lifts them. */
async function touch(page, ...steps) {
  const session = await page.context().newCDPSession(page);
  for (const [index, points] of [...steps, []].entries()) {
    const type = index === 0 ? "touchStart" : points.length ? "touchMove" : "touchEnd";
    await session.send("Input.dispatchTouchEvent", { type, touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
    await frames(page);
  }
}

test("the whole gallery is under 15 MB", (t) => {
  const files = fs.readdirSync(SITE, { recursive: true }).map((file) => fs.statSync(path.join(SITE, file)));
  const megabytes = files.reduce((sum, file) => sum + file.size, 0) / 1e6;
  t.diagnostic(`${megabytes.toFixed(1)} MB`);
  assert(megabytes < 15);
});

test("a slow download shows its progress, and a failed one says so", async (t) => {
  t.after(() => (send = undefined));
  let download;
  send = (response, bytes) => (download = response).write(bytes.subarray(0, 2e6));
  const page = await visit(t, "play.html");
  await page.getByText(/Downloading: 2\.0 of \d+\.\d MB/).waitFor();
  download.destroy();
  await page.getByText("The download failed").waitFor();
  send = (response) => response.writeHead(503).end();
  await page.reload();
  await page.getByText("the server answered 503").waitFor();
});

test("a browser with no WebGL2, and a wrong name, are told of", async (t) => {
  const old = await launch("--disable-webgl2");
  t.after(() => old.close());
  await (await visit(t, "play.html", DESKTOP, old)).getByText("need WebGL2").waitFor();
  await (await visit(t, "play.html?teapot")).getByText("no example named teapot").waitFor();
});

test("the browser keeps its keys", async (t) => {
  const page = await play(t, "tumbling_box");
  await click(page, 640, 650);
  await page.evaluate(() => addEventListener("keydown", (event) => (window.heard = [event.target.tagName, event.defaultPrevented])));
  await page.keyboard.press("F5");
  assert.deepEqual(await page.evaluate(() => window.heard), ["CANVAS", false]);
});

test("the box stays in sight when zoomed out, and Reset brings the view back", async (t) => {
  const [page, scene] = [await play(t, "tumbling_box"), [340, 60, 600, 600]];
  await click(page, ...PAUSE);
  await click(page, ...RESET);
  const home = await bright(page, scene);
  await page.mouse.move(640, 650);
  await frames(page);
  await page.mouse.wheel(0, 50_000);
  const far = await bright(page, scene);
  assert(far > 300 && far < home / 3, `${far} of ${home}`);
  await click(page, ...RESET);
  assert.equal(await bright(page, scene), home);
});

test("a number may be typed with a comma", async (t) => {
  const page = await play(t, "tumbling_box");
  const shownAfter = async (text) => {
    await click(page, ...WIDTH);
    await page.keyboard.type(text);
    await frames(page);
    await page.keyboard.press("Enter");
    await page.mouse.move(640, 650);
    await frames(page, 10);
    return pixels(page, [WIDTH[0] - 25, WIDTH[1] - 8, 50, 16]);
  };
  const [point, other, comma] = [await shownAfter("1.5"), await shownAfter("2"), await shownAfter("1,5")];
  assert(differing(point, other) > 0);
  assert.equal(differing(point, comma), 0);
});

test("a small window has the box beside its panels", async (t) => {
  const page = await play(t, "tumbling_box", { viewport: { width: 683, height: 650 } }, [440, 260, 130, 130]);
  assert((await bright(page, [0, 0, 330, 650])) > 1000, "the panel has no text");
});

test("a phone has the box above its panels, and fingers turn and zoom it", async (t) => {
  const scene = [0, 40, 390, 420];
  const page = await play(t, "tumbling_box", PHONE, [130, 170, 130, 130]);
  assert.equal(await page.evaluate(() => document.querySelector("canvas").clientWidth), 390);
  // The sheet is scrolled to its end, where the Pause button is.
  await touch(page, [[375, 830]], [[375, 800]], [[375, 500]], [[375, 500]]);
  await page.touchscreen.tap(30, 795);
  await frames(page);
  const still = await pixels(page, scene);
  assert.equal(differing(still, await pixels(page, scene)), 0, "a tap did not pause it");
  await touch(page, [[100, 400]], [[150, 400]], [[250, 400]]);
  assert(differing(still, await pixels(page, scene)) > 3000, "a drag did not turn the view");
  const near = await bright(page, scene);
  await touch(page, [[50, 400], [350, 400]], [[80, 400], [320, 400]], [[130, 400], [270, 400]]);
  assert((await bright(page, scene)) < near / 2, "a pinch did not zoom out");
});

test("the front page shows every example, and each of them runs", async (t) => {
  const front = await visit(t, "index.html");
  const cards = await front.$$eval("nav a", (links) => links.map((it) => [it.search.slice(1), it.firstChild.naturalWidth > 0]));
  const names = fs.readdirSync(path.join(__dirname, "../examples")).map((file) => path.basename(file, ".rs"));
  assert.deepEqual(cards.sort(), names.filter((name) => name !== "common").map((name) => [name, true]).sort());
  for (const [name] of cards) {
    await t.test(name, async (t) => {
      const page = await play(t, name);
      await frames(page, 10);
      assert.deepEqual(page.problems, []);
      assert(await page.locator("#status").isHidden());
    });
  }
});
