// Remakes docs/desk.png, best with the fonts Inter and JetBrains Mono installed.
import { Gate, launchBrowser, SOURCE } from "./gate.js";
import { Reader } from "./reader.js";
import { POLICIES, stage } from "./scene.js";

const gate = new Gate(POLICIES);
const browser = await launchBrowser();
try {
  const { run, reviewer } = await stage(gate);
  const reader = await Reader.open(browser, gate);
  await reader.page.setViewportSize({ width: 1280, height: 912 });
  await reader.visit(`runs/${run.run_id}`);
  await reader.signIn(reviewer);
  await reader.sees(".steps", "1 of");
  await reader.presses("Alt+a");
  await reader.page.keyboard.insertText(
    "Finance encrypts the signed invoices. The totals match the ledger export.",
  );
  await reader.page.screenshot({ path: `${SOURCE}/docs/desk.png` });
  reader.assertNoFaults();
} finally {
  await browser.close();
  await gate.close();
}
