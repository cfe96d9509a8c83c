/** One line for each row, with ` | ` between cells. */
export function tableText(rows: string[][]): string {
  return rows
    .map((row) => row.map((cell) => cell.trim().replace(/\r?\n/g, "<br>").replaceAll("|", "\\|")))
    .map((row) => row.slice(0, row.findLastIndex(Boolean) + 1).join(" | "))
    .join("\n");
}
