import protobuf from "protobufjs/minimal.js";

/** One message on the long connection. Sequence and log ids are written as zero and not read. */
export interface Frame {
  kind: "control" | "data";
  headers: Record<string, string>;
  payload?: Uint8Array;
}

const FIELD = { sequence: 1, log: 2, service: 3, method: 4, header: 5, payload: 8 };
const varint = (field: number): number => field << 3;
const sized = (field: number): number => (field << 3) | 2;

export function encodeFrame({ kind, headers, payload }: Frame): Uint8Array {
  const writer = protobuf.Writer.create();
  writer.uint32(varint(FIELD.sequence)).uint64(0).uint32(varint(FIELD.log)).uint64(0);
  writer.uint32(varint(FIELD.service)).int32(1);
  writer.uint32(varint(FIELD.method)).int32(kind === "data" ? 1 : 0);
  for (const [key, value] of Object.entries(headers)) {
    writer.uint32(sized(FIELD.header)).fork().uint32(sized(1)).string(key).uint32(sized(2)).string(value).ldelim();
  }
  if (payload) writer.uint32(sized(FIELD.payload)).bytes(payload);
  return writer.finish();
}

export function decodeFrame(bytes: Uint8Array): Frame {
  const frame: Frame = { kind: "control", headers: {} };
  const reader = protobuf.Reader.create(bytes);
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === varint(FIELD.method)) frame.kind = reader.int32() === 1 ? "data" : "control";
    else if (tag === sized(FIELD.payload)) frame.payload = reader.bytes();
    else if (tag === sized(FIELD.header)) {
      const pair = protobuf.Reader.create(reader.bytes());
      const key = pair.skip(1).string();
      frame.headers[key] = pair.skip(1).string();
    } else reader.skipType(tag & 7);
  }
  return frame;
}
