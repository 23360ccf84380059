// A morning's queue, for pictures of the desk.
import { png, zip } from "./forge.js";

const SCHEMA = { type: "object", required: ["month", "total", "regions"] };

export const POLICIES = {
  "monthly-report": {
    outputs: [
      {
        path: "summary.json",
        oracles: [{ use: "json-schema", with: { schema: "summary.schema.json" } }],
      },
      { path: "**" },
    ],
  },
  "docs-site": {},
  "partner-export": {},
  "refresh-prices": {
    approval: "required",
    job: {
      limits: { wall: "2m", memory: "512MiB" },
      network: [{ host: "prices.example.org", methods: ["GET"] }],
    },
  },
};

function report(month, amounts) {
  const regions = Object.fromEntries(
    ["east", "north", "south", "west"].map((name, at) => [name, amounts[at]]),
  );
  const total = Number(amounts.reduce((sum, amount) => sum + amount).toFixed(2));
  const rows = Object.entries(regions).map(
    ([name, amount]) => `${month},${name},${Math.round(amount / 41)},${amount.toFixed(2)}\n`,
  );
  const isBar = (x, y) =>
    x % 120 > 24 && x % 120 < 96 && 240 - y < amounts[Math.floor(x / 120)] / 300;
  return {
    "summary.json": `${JSON.stringify({ month, currency: "EUR", regions, total }, null, 2)}\n`,
    "sales.csv": `month,region,orders,revenue\n${rows.join("")}`,
    "charts/revenue.png": png(480, 240, (x, y) => (isBar(x, y) ? [47, 85, 200] : [255, 255, 255])),
  };
}

/** Gives the run that is worth a picture, and a reviewer's token. */
export async function stage(gate) {
  gate.write("policies/summary.schema.json", JSON.stringify(SCHEMA));
  await gate.serve();
  const ci = await gate.token("nightly-ci", "runner");
  const agent = await gate.token("pricing-agent", "runner");
  const reviewer = await gate.token("on-call", "reviewer");
  const labels = (...pairs) => pairs.flatMap((pair) => ["--label", pair]);

  const october = await gate.submit(
    ci,
    "monthly-report",
    report("2026-10", [41210.5, 61740, 51425.25, 55750]),
    labels("month=2026-10"),
  );
  await gate.remote(reviewer, [
    "review",
    october.run_id,
    "accept",
    "--reason",
    "The totals match the ledger export.",
  ]);
  await gate.remote(ci, ["release", october.run_id, "--to", "published"]);

  const invoices = zip(
    {
      "index.csv": "invoice,amount\n1041,1200.00\n1042,860.50\n",
      "signed/1041.pdf": "x".repeat(4800),
      "signed/1042.pdf": "y".repeat(5200),
    },
    ["signed/1041.pdf", "signed/1042.pdf"],
  );
  gate.write(
    "ledger.zip",
    zip({ ...report("2026-11", [44980.75, 61740, 49310, 60125.5]), "invoices.zip": invoices }),
  );
  gate.write("report.py", "import zipfile\nzipfile.ZipFile('/in/ledger.zip').extractall()\n");
  const november = await gate.remote(ci, [
    ...["run", "--policy", "monthly-report", "--input", "report.py", "--input", "ledger.zip"],
    ...[...labels("month=2026-11", "team=finance"), "--purpose", "November's board pack"],
    ...["--", "python3", "/in/report.py"],
  ]);
  await gate.submit(
    ci,
    "docs-site",
    { "index.md": "# Guide\n", "install.md": "# Install\n" },
    labels("branch=main"),
  );
  await gate.submit(
    ci,
    "partner-export",
    { "export.zip": zip({ "customers.csv": "z".repeat(900) }, ["customers.csv"]) },
    labels("team=sales"),
  );
  await gate.submit(ci, "docs-site", { "changelog.md": "# 2.4\n" }, labels("branch=release-2.4"));
  await gate.submit(
    ci,
    "partner-export",
    { "export.zip": zip({ "../orders.csv": "id\n1\n" }) },
    labels("team=sales"),
  );
  await gate.remote(agent, [
    "run",
    "--policy",
    "refresh-prices",
    "--",
    "sh",
    "-c",
    "echo sku,price > prices.csv",
  ]);
  return { run: november, reviewer };
}
