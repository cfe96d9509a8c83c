import { crc32, deflateRawSync } from "node:zlib";

const little = (size, ...values) =>
  Buffer.concat(values.map((value) => Buffer.from(Uint32Array.of(value).buffer, 0, size)));

export function zip(files) {
  const [bodies, directory] = [[], []];
  let offset = 0;
  for (const [path, content] of Object.entries(files)) {
    const [name, plain] = [Buffer.from(path), Buffer.from(content)];
    const packed = deflateRawSync(plain, { level: 0 });
    const sizes = little(4, crc32(plain), packed.length, plain.length);
    const header = Buffer.concat([little(2, 20, 0, 8, 0, 33), sizes, little(2, name.length, 0)]);
    bodies.push(little(4, 0x04034b50), header, name, packed);
    directory.push(little(4, 0x02014b50), little(2, 20), header, little(2, 0, 0, 0), little(4, 0, offset), name);
    offset += 4 + header.length + name.length + packed.length;
  }
  const [listed, count] = [Buffer.concat(directory), Object.keys(files).length];
  const end = [little(4, 0x06054b50), little(2, 0, 0, count, count), little(4, listed.length, offset), little(2, 0)];
  return Buffer.concat([...bodies, listed, ...end]);
}

const SCHEMAS = "http://schemas.openxmlformats.org";
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const TYPES = { "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types"/>` };

export function word(body) {
  const document = `<w:document xmlns:w="${SCHEMAS}/wordprocessingml/2006/main"><w:body>${body}</w:body></w:document>`;
  return zip({ ...TYPES, "word/document.xml": document });
}

/** `sheets` maps names to rows of XML, or to null for a chart. A cell's `s` counts in `formats`, from 1. */
export function excel(sheets, formats = []) {
  const each = (write) => Object.entries(sheets).map(([name, rows], index) => write(index + 1, name, rows));
  const main = `xmlns="${SCHEMAS}/spreadsheetml/2006/main" xmlns:r="${RELATIONS}"`;
  const listed = each((id, name) => `<sheet name="${name}" sheetId="${id}" r:id="r${id}"/>`);
  const related = each(
    (id, _, rows) =>
      `<Relationship Id="r${id}" Type="${RELATIONS}/${rows ? "work" : "chart"}sheet" Target="worksheets/sheet${id}.xml"/>`,
  );
  const styles = [0, ...formats].map((id) => `<xf numFmtId="${id}"/>`);
  const parts = each((id, _, rows) => [
    `xl/worksheets/sheet${id}.xml`,
    rows ? `<worksheet ${main}><sheetData>${rows}</sheetData></worksheet>` : `<chartsheet ${main}/>`,
  ]);
  return zip({
    ...TYPES,
    "xl/workbook.xml": `<workbook ${main}><sheets>${listed.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${related.join("")}<Relationship Id="s" Type="${RELATIONS}/styles" Target="styles.xml"/></Relationships>`,
    "xl/styles.xml": `<styleSheet ${main}><cellXfs>${styles.join("")}</cellXfs></styleSheet>`,
    ...Object.fromEntries(parts),
  });
}

/** One line a page, in a standard Chinese font that is only named. Readers rebuild the missing index. */
export function pdf(pages) {
  const system = "/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>";
  const face = `/BaseFont/STSong-Light ${system}/FontDescriptor<</FontName/STSong-Light/Flags 6>>`;
  const font = `/Type/Font/Subtype/Type0/Encoding/UniGB-UCS2-H/DescendantFonts[<</Subtype/CIDFontType0${face}>>]`;
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, index) => `${3 + 2 * index} 0 R`).join(" ")}]>>`,
    ...pages.flatMap((text, index) => {
      const drawn = `BT /F 12 Tf 9 9 Td <${Buffer.from(text, "utf16le").swap16().toString("hex")}> Tj ET`;
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F<<${font}>>>>>>/Contents ${4 + 2 * index} 0 R>>`,
        `<</Length ${drawn.length}>>\nstream\n${drawn}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF`);
}
