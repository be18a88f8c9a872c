// Runs standard input under MicroPython with ulab. Arguments: MicroPython's folder, and the package's.
import { readFileSync, readdirSync } from "node:fs";

const [home, source] = process.argv.slice(2);
const { loadMicroPython } = await import(`${home}/micropython.mjs`);
const python = await loadMicroPython({ url: `${home}/micropython-ulab.wasm` });
python.FS.mkdirTree("/lib/edge_impute/portable");
const portable = readdirSync(`${source}/portable`).filter((name) => name.endsWith(".py"));
for (const file of ["__init__.py", ...portable.map((name) => `portable/${name}`)]) {
  python.FS.writeFile(`/lib/edge_impute/${file}`, readFileSync(`${source}/${file}`));
}
try {
  python.runPython(readFileSync(0, "utf8"));
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
