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
